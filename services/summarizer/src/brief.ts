import { type Brief, cutText, type Evidence, firstLine } from '@debrief/shared/task';
import type { Case, Finding } from './case.ts';

const FIELD_BYTES = 1000;
const ITEM_BYTES = 300;
const MAX_ITEMS = 20;

export function goalOf({ instructions }: Case): string {
  return firstLine(instructions) || 'Not recorded.';
}

export function evidenceOf({ evidence, reading }: Case): Evidence {
  const { verify, push_error, notes } = evidence;
  return {
    ...(reading.open_todos.length > 0 && { open_todos: shortList(reading.open_todos) }),
    ...(reading.denied_tools.length > 0 && { denied_tools: shortList(reading.denied_tools) }),
    ...(verify && { verify: { ...verify, command: short(verify.command) } }),
    ...(push_error && { push_error: short(push_error) }),
    ...(notes?.length && { notes: shortList(notes) }),
  };
}

/** Every brief passes through here, so whatever its source it is bounded and agrees with itself. */
export function toBrief(input: Case, finding: Finding): Brief {
  const { next_step, blocked_on, model_error, model_tokens, stage = 'implementation' } = finding;
  const finished = finding.finished && !blocked_on;
  return {
    goal: short(finding.goal || goalOf(input)),
    current_state: short(finding.current_state),
    finished,
    ...(next_step && !finished && { next_step: short(next_step) }),
    ...(blocked_on && { blocked_on: short(blocked_on) }),
    stage: finished && stage === 'implementation' ? 'review' : stage,
    source: finding.source,
    reason: short(finding.reason),
    evidence: evidenceOf(input),
    ...(model_error && { model_error: short(model_error) }),
    ...(model_tokens && { model_tokens }),
  };
}

function short(text: string): string {
  return cutText(text, FIELD_BYTES, '…');
}

function shortList(items: string[]): string[] {
  return items.slice(0, MAX_ITEMS).map((item) => cutText(item, ITEM_BYTES, '…'));
}
