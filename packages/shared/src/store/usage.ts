import type { Scope } from '../project/access.ts';
import type { UsageGroup, UsageRow } from '../project/usage.ts';
import { roundCost } from '../task/limits.ts';
import type { Tokens } from '../task/schema.ts';
import type { Store } from './connect.ts';
import { within } from './scope.ts';

/** A run's cost is known only once it has ended, so that is when it counts. */
const COUNTED_AT = { $ifNull: ['$runs.ended_at', '$runs.started_at'] };

const KEYS: Record<UsageGroup, unknown> = {
  project: { $ifNull: ['$project', ''] },
  agent: '$runs.agent',
  created_by: '$created_by',
  day: { $substrBytes: [COUNTED_AT, 0, 10] },
};

const RUN = {
  number: 1,
  agent: 1,
  started_at: 1,
  ended_at: 1,
  exit_code: 1,
  cost_usd: 1,
  tokens: 1,
};

/** One document for each run. The latest is the task's own copy, since `runs` may not have it yet. */
const EACH_RUN = [
  { $project: { project: 1, created_by: 1, run: RUN } },
  {
    $lookup: {
      from: 'runs',
      let: {
        first: { $concat: ['$_id', '/'] },
        last: { $concat: ['$_id', '0'] },
        latest: '$run.number',
      },
      pipeline: [
        {
          $match: { $expr: { $and: [{ $gt: ['$_id', '$$first'] }, { $lt: ['$_id', '$$last'] }] } },
        },
        { $match: { $expr: { $lt: ['$number', '$$latest'] } } },
        { $project: RUN },
      ],
      as: 'runs',
    },
  },
  { $set: { runs: { $concatArrays: ['$runs', ['$run']] } } },
  { $unwind: '$runs' },
];

/** A run with no exit code never started its agent, or was lost. */
const IS_UNCAPPED = {
  $and: [{ $isNumber: '$runs.exit_code' }, { $not: { $isNumber: '$runs.cost_usd' } }],
};

const SUMS = {
  runs: 1,
  cost_usd: '$runs.cost_usd',
  input: '$runs.tokens.input',
  output: '$runs.tokens.output',
  cached: '$runs.tokens.cached',
  uncapped_runs: { $cond: [IS_UNCAPPED, 1, 0] },
};

type Sums = Omit<UsageRow, 'key' | 'tokens'> & Required<Tokens> & { _id: string };

/** In the order of the keys. */
export async function measureUsage(
  store: Store,
  scope: Scope,
  { by, since = '' }: { by: UsageGroup; since?: string },
): Promise<UsageRow[]> {
  const sums = Object.entries(SUMS);
  const ofTask = Object.fromEntries(sums.map(([name, value]) => [name, { $sum: value }]));
  const ofKey = Object.fromEntries(sums.map(([name]) => [name, { $sum: `$${name}` }]));
  const pipeline = [
    { $match: within(scope, { run: { $exists: true }, updated_at: { $gte: since } }) },
    ...EACH_RUN,
    { $match: { $expr: { $gte: [COUNTED_AT, since] } } },
    { $group: { _id: { key: KEYS[by], task: '$_id' }, ...ofTask } },
    { $group: { _id: '$_id.key', tasks: { $sum: 1 }, ...ofKey } },
    { $sort: { _id: 1 } },
  ];
  const rows = await store.persist(() => store.tasks.aggregate<Sums>(pipeline).toArray());
  return rows.map(({ _id, tasks, runs, cost_usd, uncapped_runs, ...tokens }) => ({
    key: _id,
    tasks,
    runs,
    cost_usd: roundCost(cost_usd),
    tokens,
    uncapped_runs,
  }));
}
