import { type Runner, runnerSchema } from '@debrief/shared/fleet';
import {
  getQueueSurvey,
  listDrainedRunners,
  listLiveRunners,
  listRunsInProgress,
  type LiveRunner,
  type QueueSurvey,
  type Store,
} from '@debrief/shared/store';

const OTHER_REDIS = "It listens to another Redis than the API's. Give both the same REDIS_URL.";

/** The live runners, with what keeps each from taking work. */
export async function readRunners(store: Store): Promise<(LiveRunner & { draining: boolean })[]> {
  const [live, drained, survey] = await Promise.all([
    listLiveRunners(store),
    listDrainedRunners(store),
    getQueueSurvey(store),
  ]);
  return live.map((runner) => ({
    ...runner,
    draining: runner.stopping === true || drained.includes(runner.name),
    problem: runner.problem ?? (usesOtherRedis(runner, survey) ? OTHER_REDIS : undefined),
  }));
}

/** Newest first. A slot counts as busy while a task's lease says so. */
export async function describeRunners(store: Store): Promise<Runner[]> {
  const [live, inProgress] = await Promise.all([readRunners(store), listRunsInProgress(store)]);
  const runners = live.map((runner): Runner => {
    const own = inProgress.filter(({ runner_id }) => runner_id === runner.id);
    const busy = runner.agents.map((type) => [
      type,
      own.filter(({ agent }) => agent === type).length,
    ]);
    return runnerSchema.parse({
      ...runner,
      busy: Object.fromEntries(busy),
      tasks: own.map(({ task }) => task),
    });
  });
  return runners.toSorted((a, b) => b.started_at.localeCompare(a.started_at));
}

/** A wiped Redis gets a new id, so a heartbeat from before the wipe proves nothing. */
function usesOtherRedis({ redis_id, seen_at }: LiveRunner, survey?: QueueSurvey): boolean {
  if (!redis_id || !survey) return false;
  return redis_id !== survey.redis_id && seen_at > survey.redis_since;
}
