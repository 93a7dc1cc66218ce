// Running totals for /metrics. They are kept in MongoDB, so that any API can report all processes.
// They are not summed from stored runs: that would read every run at each scrape, and deleting a
// task would lower a counter, which Prometheus takes for a restart.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from './service.ts';
import { messageOf } from '../util/errors.ts';
import type { Store } from '../store/connect.ts';
import { addToCounters, readCounters } from '../store/counters.ts';
import type { TaskEvent } from '../task/lifecycle/events.ts';
import type { Change } from '../task/lifecycle.ts';
import { flagSchema, proofOf, proofSchema } from '../task/proof.ts';
import { handlingOf, reasonSchema } from '../task/reasons.ts';
import type { RunRecord, TaskRecord } from '../task/record.ts';
import { type Brief, briefSourceSchema, causeSchema, verdictSchema } from '../task/schema.ts';
import { verdictOf } from '../task/status.ts';

const PAUSE_MS = 250;

/** The upper bounds, in seconds, by which runs are counted. */
export const RUN_BUCKETS = [1, 5, 15, 60, 300, 900, 1800, 3600, 14_400];

export type CounterName =
  | 'runs'
  | 'runs_within'
  | 'run_seconds'
  | 'cost_usd'
  | 'verdicts'
  | 'done'
  | 'flags'
  | 'sent_back'
  | 'model_calls'
  | 'model_tokens'
  | 'webhooks';
export type Labels = Record<string, string>;
type Series = [CounterName, Labels];

export interface Total {
  name: CounterName;
  labels: Labels;
  value: number;
}

export interface Counters {
  /** Nothing waits for the write. What is counted just before a crash or an outage is lost. */
  add(name: CounterName, labels: Labels, amount?: number): void;
  flush(): Promise<void>;
}

/** The first count is written at once, and those that follow closely are written together. */
export function createCounters(store: Store, log: Logger): Counters {
  let unwritten = new Map<string, number>();
  let writing: Promise<void> | undefined;

  async function writeAll(): Promise<void> {
    // Yield once, so that the four counts of one ended run go in one write.
    await Promise.resolve();
    while (unwritten.size > 0) {
      const amounts = unwritten;
      unwritten = new Map();
      await addToCounters(store, amounts).catch((error: unknown) =>
        log.debug({ cause: messageOf(error) }, 'lost some counts'),
      );
      await sleep(PAUSE_MS);
    }
    writing = undefined;
  }

  return {
    add(name, labels, amount = 1) {
      const series = JSON.stringify([name, labels]);
      unwritten.set(series, (unwritten.get(series) ?? 0) + amount);
      writing ??= writeAll();
    },
    flush: async () => writing,
  };
}

/**
 * Every series that can be counted for these agents, at 0 until it is. Prometheus sees no increase
 * in a series that first appears at 1, so an alert would miss the first failure.
 */
export async function readTotals(store: Store, agents: string[]): Promise<Total[]> {
  const zeros = knownSeries(agents).map((series) => [JSON.stringify(series), 0] as const);
  return [...new Map([...zeros, ...(await readCounters(store))])].map(([series, value]) => {
    const [name, labels] = JSON.parse(series) as Series;
    return { name, labels, value };
  });
}

/** Labels are in the order in which `add` is given them, since their JSON is the stored key. */
function knownSeries(agents: string[]): Series[] {
  const reasons = reasonSchema.options.filter(
    (reason) => reason === 'cancelled' || handlingOf(reason) !== 'explain',
  );
  return [
    ...combinations('runs', { agent: agents, outcome: ['completed', 'question'], reason: [''] }),
    ...combinations('runs', { agent: agents, outcome: ['failed', 'incomplete'], reason: reasons }),
    ...combinations('run_seconds', { agent: agents }),
    ...combinations('cost_usd', { agent: agents }),
    ...combinations('verdicts', {
      source: briefSourceSchema.options,
      status: verdictSchema.options,
    }),
    ...combinations('done', { proof: proofSchema.options }),
    ...combinations('flags', { code: flagSchema.shape.code.options }),
    ...combinations('sent_back', { cause: ['check', ...causeSchema.options] }),
    ...combinations('model_calls', { result: ['ok', 'failed'] }),
    ...combinations('model_tokens', { kind: ['input', 'output'] }),
    ...combinations('webhooks', { result: ['delivered', 'failed', 'dropped'] }),
  ];
}

function combinations(name: CounterName, choices: Record<string, string[]>): Series[] {
  let all: Labels[] = [{}];
  for (const [label, values] of Object.entries(choices)) {
    all = all.flatMap((labels) => values.map((value) => ({ ...labels, [label]: value })));
  }
  return all.map((labels) => [name, labels]);
}

/** Counts the run that a saved change ended, the brief that it stored, and work that it sent back. */
export function countChange(
  counters: Counters,
  before: TaskRecord,
  event: TaskEvent,
  { set, append }: Change,
): void {
  const { run, brief, verify_retries_used = 0 } = set;
  const found = event.type === 'judged' ? event.judgement.brief : undefined;
  // When the model fails on a task that has a verdict, that verdict is only stored again.
  const kept = before.state === 'completed' && found?.model_error;
  if (run) countRun(counters, run);
  if (found) countModelCall(counters, found);
  if (brief && !kept) counters.add('verdicts', { source: brief.source, status: verdictOf(brief) });
  if (brief && set.status === 'done' && before.status !== 'done') countDone(counters, brief);
  if (verify_retries_used > before.verify_retries_used)
    counters.add('sent_back', { cause: 'check' });
  for (const { cause } of append) if (cause) counters.add('sent_back', { cause });
}

function countDone(counters: Counters, brief: Brief): void {
  counters.add('done', { proof: proofOf(brief) ?? 'none' });
  for (const { code } of brief.evidence.flags ?? []) counters.add('flags', { code });
}

function countRun(counters: Counters, run: RunRecord): void {
  const { agent, outcome, reason = '', started_at, ended_at, cost_usd = 0 } = run;
  if (!outcome || !ended_at) return;
  const seconds = Math.max(0, Date.parse(ended_at) - Date.parse(started_at)) / 1000;
  counters.add('runs', { agent, outcome, reason });
  counters.add('run_seconds', { agent }, seconds);
  counters.add('runs_within', {
    agent,
    le: `${RUN_BUCKETS.find((le) => seconds <= le) ?? Infinity}`,
  });
  counters.add('cost_usd', { agent }, Math.max(0, cost_usd));
}

function countModelCall(counters: Counters, brief: Brief): void {
  const { source, model_error, model_tokens } = brief;
  if (source === 'model') counters.add('model_calls', { result: 'ok' });
  if (model_error) counters.add('model_calls', { result: 'failed' });
  if (!model_tokens) return;
  counters.add('model_tokens', { kind: 'input' }, model_tokens.input);
  counters.add('model_tokens', { kind: 'output' }, model_tokens.output);
}
