// What Debrief writes on a forge. Whatever an agent or a user wrote is quoted, and made inert.
import { createHash } from 'node:crypto';
import {
  cutText,
  firstLine,
  inert,
  proofOf,
  type Question,
  type TaskRecord,
} from '@debrief/shared/task';
import type { Text } from '../forge/forge.ts';

const MARKER = '<!-- debrief:';
/** GitHub refuses a body of over 65,536 characters. */
const PART_BYTES = 25_000;
const ENTRY_BYTES = 2000;

const PROOF = {
  none: "none. Nothing was run: this is the agent's word.",
  checked: 'checked. The `verify` command passed on this tree.',
  reviewed: 'reviewed. The `verify` command passed on this tree, and a reviewing agent approved.',
};
const ENTRIES = { question: 'Question', answer: 'Answer', follow_up: 'Follow-up' };

/** By its marker, and not by its author: the token may be that of a person who also comments. */
export function isOwnText(body: string): boolean {
  return body.startsWith(MARKER);
}

export function pullMarker({ id, pulls_merged = 0 }: TaskRecord): string {
  return `${MARKER}task ${id} ${pulls_merged + 1} -->`;
}

/** A question's id is random, so a stranger cannot post this first and keep the question off. */
export function questionMarker({ id }: Question): string {
  return `${MARKER}question ${createHash('sha256').update(id).digest('hex').slice(0, 16)} -->`;
}

export function describePull(task: TaskRecord, publicUrl: string): Text {
  const { brief, summary, interactions = [] } = task;
  const flags = (brief?.evidence.flags ?? []).map(
    ({ code, detail }) => `**Flag:** \`${code}\`\n${quote(detail)}`,
  );
  const history = interactions.map(
    ({ type, by = 'the agent', content }) =>
      `**${ENTRIES[type]}** by ${inert(firstLine(by))}\n${quote(content, ENTRY_BYTES)}`,
  );
  const parts = [
    pullMarker(task),
    describeProof(task),
    ...flags,
    summary && `### Summary\n${quote(summary)}`,
    history.length > 0 && `### Q&A\n${cutText(history.join('\n\n'), PART_BYTES, '…')}`,
    `---\nFrom [Debrief task ${task.id}](${publicUrl}/tasks/${task.id}). With write access, you can request changes, or start a comment with \`/debrief\`, and the agent acts on it.`,
  ];
  return { title: inert(firstLine(task.name)), body: parts.filter(Boolean).join('\n\n') };
}

export function describeQuestion(question: Question): string {
  const lines = question.items.flatMap(({ question: text, options }) => [
    text,
    ...options.map(
      ({ label, description }) => `- ${label}${description ? `: ${description}` : ''}`,
    ),
    '',
  ]);
  const how = 'With write access, answer in a comment that starts with `/debrief`.';
  return `${questionMarker(question)}\n\nThe agent asks:\n${quote(lines.join('\n'))}\n\n${how}`;
}

function describeProof({ brief, pin }: TaskRecord): string {
  const proof = brief && proofOf(brief);
  if (proof) return `**Proof:** ${PROOF[proof]}`;
  const standing = pin?.status === 'done' ? 'A person pinned it as done.' : 'The task is not done.';
  return `**Proof:** none. ${standing}${brief ? `\n${quote(brief.reason)}` : ''}`;
}

/** A code fence that the text leaves open ends with the quote, and so cannot swallow what follows. */
function quote(text: string, limit = PART_BYTES): string {
  return cutText(inert(text.trim()).replace(/^/gm, '> '), limit, '…');
}
