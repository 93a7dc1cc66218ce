import {
  type Brief,
  cutText,
  type Ending,
  type Evidence,
  firstLine,
  type Interaction,
  shortenField,
} from '@debrief/shared/task';
import type { Reading } from '@debrief/transcript';

const ITEM_BYTES = 300;
const MAX_ITEMS = 20;

/** All that is known of a run that has ended. */
export interface Case {
  instructions: string;
  interactions: Interaction[];
  reading: Pick<Reading, 'summary' | 'declared' | 'last_message'>;
  /** For a run, this also takes the exit code into account, which the log does not hold. */
  ending: Ending;
  /** As the run recorded it. For a log file, it is what `evidenceIn` finds there. */
  evidence: Evidence;
  previous?: Brief;
}

export function goalOf({ instructions }: Case): string {
  return firstLine(instructions) || 'Not recorded.';
}

/** The evidence, cut to the size that a brief or a model's prompt shows. */
export function shortEvidenceOf({ evidence }: Case): Evidence {
  const { open_todos, denied_tools, verify, push_error, notes, ...rest } = evidence;
  return {
    ...rest,
    ...(open_todos?.length && { open_todos: shortenList(open_todos) }),
    ...(denied_tools?.length && { denied_tools: shortenList(denied_tools) }),
    ...(verify && { verify: { ...verify, command: shortenField(verify.command) } }),
    ...(push_error && { push_error: shortenField(push_error) }),
    ...(notes?.length && { notes: shortenList(notes) }),
  };
}

function shortenList(items: string[]): string[] {
  return items.slice(0, MAX_ITEMS).map((item) => cutText(item, ITEM_BYTES, '…'));
}
