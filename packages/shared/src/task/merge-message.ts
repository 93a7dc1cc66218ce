import { inert } from './inert.ts';
import { cutText, firstLine } from './limits.ts';
import type { TaskRecord } from './record.ts';

const SUMMARY_BYTES = 4000;

type Described = Pick<TaskRecord, 'id' | 'name' | 'summary' | 'git'>;

/** Names exactly this work, so that a squash of it can be found in the target after a crash. */
export function mergeTrailer({ id, git }: Pick<TaskRecord, 'id' | 'git'>): string {
  return `Debrief-Task: ${id} ${git?.head_sha}`;
}

export function mergeMessage(task: Described): { title: string; body: string } {
  // Another task's trailer in a summary would make that task look merged.
  const summary = task.summary?.replaceAll('Debrief-Task:', 'Debrief task');
  const parts = [summary && inert(cutText(summary, SUMMARY_BYTES, '…')), mergeTrailer(task)];
  return { title: inert(firstLine(task.name)), body: parts.filter(Boolean).join('\n\n') };
}
