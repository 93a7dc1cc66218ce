// Lists and counts tasks as replies show them. A few reasons are not stored but added to each reply,
// so a filter on the reason is applied once more after they have been.
import type { Scope } from '@debrief/shared/project';
import { countByStatus, listRows, type Selection } from '@debrief/shared/store';
import { type RowRecord, type Stats, type Status, statusSchema } from '@debrief/shared/task';
import type { Api } from '../api.ts';
import { ADDED_REASONS } from '../scheduling/current-wait.ts';

const PAGE = 200;

type Filters = Omit<Selection, 'before' | 'limit'>;

export async function listTasks(api: Api, scope: Scope, query: Selection): Promise<RowRecord[]> {
  const rows: RowRecord[] = [];
  const pageSize = asksForAddedReason(query) ? PAGE : query.limit;
  for await (const row of matching(api, scope, { ...query, limit: pageSize })) {
    if (rows.push(row) === query.limit) break;
  }
  return rows;
}

export async function countTasks(
  api: Api,
  scope: Scope,
  filters: Filters,
): Promise<Omit<Stats, 'tags'>> {
  if (!asksForAddedReason(filters)) return countByStatus(api.backend.store, scope, filters);
  const zeros = statusSchema.options.map((status) => [status, 0]);
  const counts = Object.fromEntries(zeros) as Record<Status, number>;
  for await (const row of matching(api, scope, { ...filters, limit: PAGE }))
    counts[row.status] += 1;
  return { counts };
}

function asksForAddedReason({ state_reason = [] }: Filters): boolean {
  return state_reason.some((reason) => ADDED_REASONS.includes(reason));
}

async function* matching(api: Api, scope: Scope, query: Selection): AsyncGenerator<RowRecord> {
  const { state_reason: wanted, limit } = query;
  const orWaiting = asksForAddedReason(query);
  for (let { before } = query; ; ) {
    const rows = await listRows(api.backend.store, scope, { ...query, before, orWaiting });
    for (const row of await Promise.all(rows.map((each) => api.scheduler.explain(each)))) {
      if (!wanted || wanted.some((reason) => reason === row.state_reason)) yield row;
    }
    if (rows.length < limit) return;
    before = rows.at(-1)?.position;
  }
}
