// Everything is read from MongoDB at each scrape, so every API process reports the same.
import { type CounterName, readTotals } from '@debrief/shared/service';
import {
  type Backlog,
  countByStatus,
  countSummarizing,
  getPause,
  listHoldsInForce,
  listLiveSummarizers,
  measureOutboxes,
  measureQueues,
  type Store,
} from '@debrief/shared/store';
import type { Runner } from '@debrief/shared/fleet';
import type { AgentCatalog } from '../fleet/agents.ts';
import { describeRunners } from '../fleet/runners.ts';
import { counter, gauge, type Metric, render, runDurations, type Sample } from './exposition.ts';

export async function readMetrics(
  store: Store,
  catalog: AgentCatalog,
  { webhooks }: { webhooks: boolean },
): Promise<string> {
  const types = await catalog.list();
  const [{ counts }, queues, runners, holds, totals] = await Promise.all([
    countByStatus(store, 'all'),
    measureQueues(store),
    describeRunners(store),
    listHoldsInForce(store),
    readTotals(store, [...types.keys()]),
  ]);
  const byAgent = (measure: (agent: string) => number): Sample[] =>
    [...types.keys()].map((agent) => ({ labels: { agent }, value: measure(agent) }));
  const queueOf = (type: string): Backlog | undefined => queues.find(({ agent }) => agent === type);
  const overRunners = (measure: (runner: Runner, agent: string) => number): Sample[] =>
    byAgent((agent) =>
      runners
        .filter(({ agents }) => agents.includes(agent))
        .reduce((sum, runner) => sum + measure(runner, agent), 0),
    );
  const total = (wanted: CounterName): Sample[] => totals.filter(({ name }) => name === wanted);

  const tasks = Object.entries(counts).map(([status, value]) => ({ labels: { status }, value }));
  const depths = byAgent((agent) => queueOf(agent)?.count ?? 0);
  const waits = byAgent((agent) => secondsSince(queueOf(agent)?.since));
  const live = overRunners(() => 1);
  const available = overRunners(({ draining, problem }) => (draining || problem ? 0 : 1));
  const slots = overRunners((runner) => runner.slots);
  const busy = overRunners((runner, agent) => runner.busy[agent] ?? 0);
  const held = byAgent((type) => holds.filter(({ agent }) => agent === type).length);

  return render([
    gauge('tasks', 'Tasks, by status.', tasks),
    gauge('queue_depth', 'Queued tasks.', depths),
    gauge('queue_oldest_wait_seconds', 'The longest wait of a queued task.', waits),
    gauge('runners', 'Live runners that offer the agent.', live),
    gauge('slots', 'Slots on live runners.', slots),
    gauge('slots_busy', 'Slots in use.', busy),
    gauge('holds', 'Holds in force.', held),
    gauge('runners_available', 'Those that neither drain nor have stood down.', available),
    ...(await readBacklogs(store, webhooks)),
    counter('runs_total', 'Ended runs, by outcome.', total('runs')),
    runDurations(total('runs_within'), total('run_seconds')),
    counter('cost_usd_total', 'Cost that agents reported.', total('cost_usd')),
    counter('verdicts_total', 'Stored briefs, by source.', total('verdicts')),
    counter('done_total', 'Verdicts that made a task done, by proof.', total('done')),
    counter('flags_total', 'Flags on those verdicts.', total('flags')),
    counter('sent_back_total', 'Work that went back to its agent, by cause.', total('sent_back')),
    counter('model_calls_total', 'Verdicts asked of the model.', total('model_calls')),
    counter('model_tokens_total', 'Tokens spent on verdicts.', total('model_tokens')),
    counter('webhooks_total', 'Webhooks delivered, failed and dropped.', total('webhooks')),
  ]);
}

/** Outboxes fill while no webhook is set up too, and that is no backlog. */
async function readBacklogs(store: Store, webhooks: boolean): Promise<Metric[]> {
  const [pause, summarizers, summarizing, outboxes] = await Promise.all([
    getPause(store),
    listLiveSummarizers(store),
    countSummarizing(store),
    webhooks ? measureOutboxes(store) : undefined,
  ]);
  const single = (name: string, help: string, value: number): Metric =>
    gauge(name, help, [{ labels: {}, value }]);
  return [
    single('paused', '1 while the fleet is paused.', pause ? 1 : 0),
    single('summarizers', 'Live summarizers.', summarizers.length),
    single('summary_backlog', 'Tasks that wait for their verdict.', summarizing),
    single('webhook_backlog', 'Webhooks that are not yet delivered.', outboxes?.count ?? 0),
    single('webhook_oldest_wait_seconds', 'The age of the oldest.', secondsSince(outboxes?.since)),
  ];
}

function secondsSince(time?: string): number {
  return time ? Math.max(0, Date.now() - Date.parse(time)) / 1000 : 0;
}
