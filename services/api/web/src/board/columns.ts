// Which tasks each column holds, and how many there are.
import type { ListQuery, Status, TaskRow } from '@debrief/shared/client';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api } from '../data/api.ts';
import { BOARD_KEY, statsQuery } from '../data/queries.ts';
import { STATUS_LABELS } from '../ui/format.ts';
import { type Filter, isFiltered } from './filter.ts';

/** Done work that has yet to be merged has a column of its own, since it needs a person. */
export type ColumnName = Status | 'ready';
export type Counts = Record<ColumnName, number>;

export const COLUMN_LABELS: Record<ColumnName, string> = {
  ...STATUS_LABELS,
  ready: 'Ready to merge',
};

const UNMERGED = ['ready', 'conflicts', 'merging'] as const;

export function queryOf(column: ColumnName): Pick<ListQuery, 'status' | 'landing'> {
  return column === 'ready' ? { status: 'done', landing: [...UNMERGED] } : { status: column };
}

export function columnOf({ status, landing }: TaskRow): ColumnName {
  return status === 'done' && UNMERGED.some((state) => state === landing?.state) ? 'ready' : status;
}

export function useCounts(filter: Filter): Counts | undefined {
  const matching = useCountsOf({ ...filter }, isFiltered(filter));
  const everything = useQuery(statsQuery).data?.counts;
  const all = isFiltered(filter) ? matching : everything;
  const ready = useCountsOf({ ...filter, ...queryOf('ready') }, true)?.done;
  if (!all || ready === undefined) return undefined;
  return { ...all, ready, done: Math.max(0, all.done - ready) };
}

function useCountsOf(query: ListQuery, enabled: boolean): Record<Status, number> | undefined {
  return useQuery({
    queryKey: [...BOARD_KEY, 'counts', query],
    queryFn: async () => (await api.getStats(query)).counts,
    placeholderData: keepPreviousData,
    enabled,
  }).data;
}
