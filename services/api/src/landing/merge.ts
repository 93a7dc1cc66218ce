// The end of a merge with a pull request. A merge run has checked a head that contains the target,
// so while neither moves, the forge's merge has exactly that tree.
import { mergeMessage, namePaths, targetName } from '@debrief/shared/task';
import type { MergeReply, PullRequest } from '../forge/forge.ts';
import { hasWaitedTooLong, readChecks, reportFailure } from './checks.ts';
import type { Visit } from './visit.ts';

export async function mergeThroughForge(
  visit: Visit,
  pull: PullRequest,
  head: string,
): Promise<void> {
  const { forge, task } = visit;
  const { merge } = task;
  if (!merge?.checked) return;
  const target = targetName(task);
  if (pull.target !== target) {
    const error = `The pull request now goes to ${pull.target}, but the work was checked against ${target}. Change it back, or merge it on the forge.`;
    return visit.decide({ type: 'merge_stopped', error });
  }
  if (head !== merge.checked.head_sha) return startAgain(visit);
  if (merge.queued) return waitBounded(visit, "the forge's merge queue", { queued: true });

  const { failed, pending, count, early } = await readChecks(visit, head);
  if (failed.length > 0) return reportFailure(visit, failed);
  if (pending.length > 0 || (count === 0 && early)) {
    const names = namePaths(pending.map(({ name }) => name));
    return waitBounded(
      visit,
      names ? `the forge's checks (${names})` : "the forge's checks to start",
    );
  }
  if (pull.head !== head) return handleReply(visit, { result: 'busy' });

  await visit.confirm();
  if ((await forge.tipOf(target)) !== merge.checked.target_sha) return startAgain(visit);
  const order = { method: merge.method, head, ...mergeMessage(task) };
  return handleReply(visit, await forge.merge(pull.number, order));
}

async function handleReply(visit: Visit, reply: MergeReply): Promise<void> {
  switch (reply.result) {
    case 'merged':
      return visit.record({ type: 'pull_merged', sha: reply.sha, whole: true });
    case 'queued':
      return waitBounded(visit, "the forge's merge queue", { queued: true });
    // If something has indeed moved, the next visit sees it and starts again.
    case 'moved':
    case 'busy':
      visit.again = visit.now() < (visit.notes.head_since ?? 0) + visit.context.graceMs;
      return waitBounded(visit, 'the forge to accept the merge');
    case 'needs_checks':
      return waitBounded(visit, `checks that the branch requires (${reply.said})`, {
        yields: true,
      });
    case 'needs_approval': {
      await visit.note({ waiting_since: undefined });
      const detail = `It waits for an approval on the pull request. The forge said: ${reply.said}`;
      return visit.decide({ type: 'merge_waits', detail, yields: true });
    }
    case 'refused': {
      const error = `The forge refused the merge: ${reply.said}. Let the account in DEBRIEF_FORGE_TOKENS merge into ${targetName(visit.task)}, or use a method that the repository allows. Then merge again.`;
      return visit.decide({ type: 'merge_stopped', error });
    }
  }
}

async function waitBounded(
  visit: Visit,
  what: string,
  how: { yields?: true; queued?: true } = {},
): Promise<void> {
  if (!(await hasWaitedTooLong(visit))) {
    return visit.decide({ type: 'merge_waits', detail: `It waits for ${what}.`, ...how });
  }
  await visit.note({ waiting_since: undefined });
  const error = `Debrief waited ${visit.context.checksMs / 1000} s for ${what}. Look at the pull request, or raise DEBRIEF_CHECKS_SECONDS. Then merge again.`;
  return visit.decide({ type: 'merge_stopped', error });
}

async function startAgain(visit: Visit): Promise<void> {
  await visit.note({ waiting_since: undefined });
  await visit.decide({ type: 'merge_outdated' });
}
