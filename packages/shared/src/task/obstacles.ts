// The facts in a run's evidence that keep a task from being done, whatever a judge says.
import { firstLine } from './limits.ts';
import type { Reason } from './reasons.ts';
import type { Evidence, Unsaved } from './schema.ts';

/** How much of an error or a question a brief quotes. */
export const SENTENCE_BYTES = 500;
const PATHS_NAMED = 10;

export interface Obstacle {
  /** The task's `state_reason`, while it waits because of this. */
  reason: Reason;
  /** What is wrong, in one sentence. */
  detail: string;
  current_state: string;
  /** For the person. */
  next_step: string;
  /** Present on a failed check, which goes back to the agent `verify_retries` times. */
  check?: { tell?: string };
}

/** In order: the first that is found names the reason. */
const FINDERS: ((evidence: Evidence) => Obstacle | undefined)[] = [
  unsavedWork,
  protectedPaths,
  failedVerify,
  unfitResult,
  refusedPush,
];

export function obstaclesIn(evidence: Evidence): Obstacle[] {
  return FINDERS.flatMap((find) => find(evidence) ?? []);
}

/** Such as "a.ts, b.ts and 12 more". */
export function namePaths(paths: string[]): string {
  const named = paths.slice(0, PATHS_NAMED).join(', ');
  return paths.length > PATHS_NAMED ? `${named} and ${paths.length - PATHS_NAMED} more` : named;
}

export function describeUnsaved({ path, detail }: Unsaved): string {
  return `${path === '.' ? 'The workspace' : path} ${detail}`;
}

function unsavedWork({ unsaved = [] }: Evidence): Obstacle | undefined {
  const [first] = unsaved;
  if (!first) return undefined;
  const others = unsaved.length > 1 ? ` The evidence names ${unsaved.length - 1} more.` : '';
  return {
    reason: 'unsaved',
    detail: describeUnsaved(first) + others,
    current_state: 'Some of the work was not saved, or cannot go with the branch.',
    next_step: 'Send a follow-up that says what to do with it, or pin the task as done.',
  };
}

function protectedPaths({ protected: paths = [] }: Evidence): Obstacle | undefined {
  if (paths.length === 0) return undefined;
  const detail = `The work changes protected paths: ${namePaths(paths)}.`;
  return {
    reason: 'protected',
    detail,
    current_state: 'The agent ended its work, but changed paths that are protected.',
    next_step: 'Read the diff. Send a follow-up, or pin the task as done if the change is right.',
    check: {
      tell: `${detail} Put them back as you found them, and do the task without changing them. If that cannot be done, say so.`,
    },
  };
}

function failedVerify({ verify }: Evidence): Obstacle | undefined {
  if (!verify?.exit_code) return undefined;
  return {
    reason: 'verify',
    detail: `The verify command \`${firstLine(verify.command)}\` exited with ${verify.exit_code}.`,
    current_state: 'The agent ended its work, but the check fails.',
    next_step: 'Read the verify output, then send a follow-up. A retry runs only the check again.',
    // The agent is told from `failed_verify`, which runners of release 0.1 read too.
    check: {},
  };
}

function unfitResult({ result_error: detail }: Evidence): Obstacle | undefined {
  if (!detail) return undefined;
  return {
    reason: 'result',
    detail,
    current_state: 'The agent ended its work, but gave no result that fits the schema.',
    next_step: 'Send a follow-up that asks for the result again.',
    check: { tell: `${detail} Write one that fits the task's schema.` },
  };
}

function refusedPush({ push_error, held_workflows }: Evidence): Obstacle | undefined {
  if (!push_error) return undefined;
  return {
    reason: 'push',
    detail: `The push failed: ${firstLine(push_error, SENTENCE_BYTES)}`,
    current_state: 'The work is committed, but not pushed.',
    next_step: held_workflows
      ? 'Read the diff of those files. If it is safe, an admin can retry, which only pushes.'
      : 'Mend the cause and retry, which only pushes again. Or send a follow-up, or use `debrief checkout`.',
  };
}
