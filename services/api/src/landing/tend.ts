// What one visit does, in order. Each write to the forge first looks for its own earlier result, so
// it happens once even if the API is killed between the write and its record.
import { createHash } from 'node:crypto';
import { branchOf, targetName } from '@debrief/shared/task';
import type { PullRequest } from '../forge/forge.ts';
import type { ForgeError } from '../forge/http.ts';
import { watchChecks } from './checks.ts';
import { mergeThroughForge } from './merge.ts';
import { hearRemarks, postQuestion } from './remarks.ts';
import { describePull, isOwnText, pullMarker } from './text.ts';
import { Outdated, type Visit } from './visit.ts';

/** Without `read`, nothing has changed on either side, and only unfinished checks are looked at. */
export async function tend(visit: Visit, read: boolean): Promise<void> {
  const number = visit.task.pull?.number ?? (await openPull(visit));
  // What is said meanwhile waits on the forge until the agent can hear it.
  if (number === undefined || visit.task.status === 'working') return;
  if (!read) return watchChecks(visit);

  const read_at = visit.forge.now();
  const pull = await sendState(visit, await visit.forge.get(number));
  if (pull.state === 'open') await tendOpen(visit, pull);
  else if (visit.task.landing?.state !== 'closed') return recordEnd(visit, pull);
  await visit.decide({ type: 'forge_failed', error: undefined });
  await visit.note({ rev: visit.task.rev, read_at: read_at || visit.forge.now() });
}

/** A fault that needs a person ends a merge. Any other is shown, and the next poll tries again. */
export async function reportFault(visit: Visit, { temporary, message }: ForgeError): Promise<void> {
  const ends = !temporary && visit.task.merge?.step === 'forge';
  try {
    if (ends) await visit.decide({ type: 'merge_stopped', error: message });
    else await visit.decide({ type: 'forge_failed', error: message });
  } catch (error) {
    if (!(error instanceof Outdated)) throw error;
  }
}

async function tendOpen(visit: Visit, pull: PullRequest): Promise<void> {
  const remarks = await visit.forge.remarks(pull.number);
  await postQuestion(visit, pull.number, remarks);
  await hearRemarks(visit, pull.number, remarks);
  if (visit.task.status === 'working') return;

  await updateText(visit, pull);
  // A forge can take some seconds to show a push in the pull request.
  const head =
    pull.head === visit.task.git?.head_sha ? pull.head : await visit.forge.tipOf(pull.branch);
  if (head !== visit.notes.head) {
    await visit.note({ head, head_since: visit.now(), waiting_since: undefined });
  }
  if (visit.task.merge?.step === 'forge') await mergeThroughForge(visit, pull, head);
  else await watchChecks(visit);
}

async function openPull(visit: Visit): Promise<number | undefined> {
  const { forge, task, notes, context } = visit;
  // It may have been merged or closed since this visit became due.
  const { state = 'closed' } = task.landing ?? {};
  if (!task.git?.pushed || state === 'merged' || state === 'closed') return undefined;
  const branches = { branch: branchOf(task), target: targetName(task) };
  const text = describePull(task, context.publicUrl);
  // Someone may have closed the one that was opened just before a crash.
  const find = async (): Promise<PullRequest | undefined> =>
    (await forge.find(branches)).find(
      (pull) => pull.state === 'open' || pull.body.includes(pullMarker(task)),
    );

  let pull = notes.opening ? await find() : undefined;
  if (!pull) {
    await visit.note({ opening: true });
    await visit.confirm();
    pull = (await forge.open(branches, text)) ?? (await find());
  }
  if (!pull) return undefined;
  await visit.record({ type: 'pull_linked', number: pull.number, url: pull.url });
  await visit.note({
    opening: undefined,
    text: pull.body === text.body ? digest(text) : undefined,
  });
  return pull.number;
}

/** Closes the pull request of a task that was closed, or opens it again for one that went on. */
async function sendState(visit: Visit, pull: PullRequest): Promise<PullRequest> {
  const state = visit.task.pull?.owed;
  if (!state) return pull;
  if (pull.state === 'merged') {
    await recordEnd(visit, pull);
    throw new Outdated();
  }
  if (pull.state !== state) {
    await visit.confirm();
    await visit.forge.update(pull.number, { state });
  }
  await visit.decide({ type: 'pull_told' });
  return { ...pull, state };
}

async function recordEnd(visit: Visit, pull: PullRequest): Promise<void> {
  if (pull.state === 'closed') return visit.decide({ type: 'pull_closed' });
  // It may have been merged while the agent was adding to it.
  const whole = await visit.forge.includes(pull, visit.task.git?.head_sha ?? '');
  await visit.decide({ type: 'pull_merged', sha: pull.merged_as ?? pull.head, whole });
}

/** A description that a person wrote, on a pull request that was there first, is left alone. */
async function updateText(visit: Visit, pull: PullRequest): Promise<void> {
  const text = describePull(visit.task, visit.context.publicUrl);
  if (digest(text) === visit.notes.text || !isOwnText(pull.body)) return;
  await visit.forge.update(pull.number, text);
  await visit.note({ text: digest(text) });
}

function digest(value: object): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url');
}
