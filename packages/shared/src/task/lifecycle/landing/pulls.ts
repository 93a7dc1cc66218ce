// What happens on a task's pull request.
import { cutText } from '../../limits.ts';
import { namePaths } from '../../obstacles.ts';
import type { TaskRecord } from '../../record.ts';
import { answered } from '../actions.ts';
import { type EventOf, type Move, type Patch, STALE, type Step, UNCHANGED } from '../events.ts';
import { COUNTS_RESET, sendBack } from '../send-back.ts';
import { close } from './asking.ts';
import {
  awaitTurn,
  setLanding,
  markMerged,
  setMergeStep,
  NO_MERGE,
  stopLanding,
  unlinkPull,
  clearLandingStop,
} from './patches.ts';

export function pullLinked(task: TaskRecord, { number, url }: EventOf<'pull_linked'>): Step {
  const { landing, pull } = task;
  if (!landing || pull) return STALE;
  // It may have been closed while its pull request was being opened.
  const owed = landing.state === 'closed' ? 'closed' : undefined;
  return { landing: { ...landing, url }, pull: { number, owed } };
}

export function pullTold({ pull }: TaskRecord): Step {
  return pull?.owed ? { pull: { ...pull, owed: undefined } } : UNCHANGED;
}

export function pullClosed(task: TaskRecord, _: EventOf<'pull_closed'>, now: Date): Step {
  return task.status === 'working' ? STALE : close(task, 'debrief', now);
}

export function pullMerged(task: TaskRecord, event: EventOf<'pull_merged'>, now: Date): Step {
  // If the task is working again, its pull request is read once more after it has stopped.
  if (task.status === 'working' || !task.pull) return STALE;
  if (event.whole) return markMerged(task, event.sha, 'debrief', now);
  const detail = `${task.landing?.url} was merged without the latest work, which gets a new pull request.`;
  return {
    ...NO_MERGE,
    ...clearLandingStop(task),
    ...unlinkPull(task),
    landing: { state: 'ready', detail },
  };
}

/** People with write access have asked for changes, or have answered the open question. */
export function forgeSpoke(task: TaskRecord, { remarks }: EventOf<'forge_spoke'>, now: Date): Step {
  const { pull, question } = task;
  const [first] = remarks;
  if (!pull || !first) return STALE;
  const hearing = (taken: typeof remarks): Patch => ({
    pull: { ...pull, heard: [...(pull.heard ?? []), ...taken.flatMap(({ ids }) => ids)] },
  });
  if (question) {
    const answer = { answer: cutText(first.content) };
    const step = answered(task, { type: 'answered', answer, by: `forge:${first.login}` }, now);
    return 'refused' in step ? step : { ...step, ...hearing([first]) };
  }

  // Each is a person's action, so each starts the counts again.
  const reset = { ...task, ...COUNTS_RESET };
  const moves = remarks.map(({ login, content }) =>
    sendBack(reset, { cause: 'forge', content, by: `forge:${login}` }, now),
  );
  const sent = moves.filter((move) => move !== undefined);
  if (sent.length < moves.length) return { ...hearing(remarks), ...tooLong(task) };
  const append = sent.flatMap((move) => move.append ?? []);
  const next: Move = { ...COUNTS_RESET, ...sent[0], faults: 0, open_todos: undefined, append };
  // Whoever asked for a merge has not seen the work that is now asked for.
  const unasked = task.merge && { ...NO_MERGE, ...setLanding(task, { state: 'ready' }) };
  return { ...next, ...hearing(remarks), ...unasked };
}

export function forgeFailed(task: TaskRecord, { error }: EventOf<'forge_failed'>): Step {
  const { landing, forge_fault } = task;
  if (!landing || landing.state === 'conflicts' || error === forge_fault) return UNCHANGED;
  // A merge that waits for the forge to come back holds no other up.
  const yields = error && task.merge?.step === 'forge';
  return {
    landing: { ...landing, detail: error },
    forge_fault: error,
    ...(yields && { merge_turn: undefined }),
  };
}

export function checksFailed(
  task: TaskRecord,
  { checks }: EventOf<'checks_failed'>,
  now: Date,
): Step {
  const failed_checks = checks.map(
    ({ name, output }) => `The forge's check "${name}" failed on your branch. It said:\n${output}`,
  );
  const failure = `The forge's checks failed: ${namePaths(checks.map(({ name }) => name))}.`;
  const sent = task.pin ? undefined : sendBack(task, { cause: 'check', reason: 'checks' }, now);
  if (!sent) {
    const said = checks.map(({ name, output }) => `${name}: ${output}`).join('\n');
    return { ...stopLanding(task, 'checks', `${failure}\n${said}`), failed_checks };
  }
  const detail = `${failure} The agent is mending that.`;
  const merge = task.merge && {
    ...task.merge,
    mending: undefined,
    exact: undefined,
    seen: undefined,
  };
  return {
    ...sent,
    failed_checks,
    ...(merge && setMergeStep(task, { ...merge, step: 'agent' }, detail)),
  };
}

export function checksPassed(task: TaskRecord): Step {
  if (task.state_reason !== 'checks') return STALE;
  return {
    ...clearLandingStop(task),
    ...setLanding(task, { state: 'ready' }),
    failed_checks: undefined,
  };
}

export function mergeWaits(task: TaskRecord, event: EventOf<'merge_waits'>): Step {
  const { merge, merge_turn, landing } = task;
  if (merge?.step !== 'forge') return STALE;
  const { detail, queued } = event;
  const yields = event.yields ?? queued;
  if (detail === landing?.detail && !(yields && merge_turn)) return UNCHANGED;
  return {
    ...setMergeStep(task, { ...merge, queued }, detail),
    ...(yields && { merge_turn: undefined }),
  };
}

export function mergeOutdated(task: TaskRecord): Step {
  return task.merge?.step === 'forge' ? awaitTurn(task, task.merge) : STALE;
}

export function mergeStopped(task: TaskRecord, { error }: EventOf<'merge_stopped'>): Step {
  return task.merge?.step === 'forge' ? stopLanding(task, 'merge', error) : STALE;
}

function tooLong(task: TaskRecord): Patch {
  const detail =
    "A comment on the pull request was not passed on: the task's interactions are at their limit. Go on in a new task.";
  return { ...NO_MERGE, ...setLanding(task, { state: 'ready', detail }) };
}
