// Which tasks each column holds, and how many there are.
import type { ListQuery, Stats, Status, TaskRow } from '@debrief/shared/client';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api } from '../data/api.ts';
import { BOARD_KEY, statsQuery } from '../data/queries.ts';
import { formatCount, STATUS_LABELS } from '../ui/format.ts';
import { type Filter, isFiltered } from './filter.ts';

/** Done work that has yet to be merged has a column of its own, since it needs a person. */
export type ColumnName = Status | 'ready';

export interface Counts extends Record<ColumnName, number> {
  /** The columns that may hold more than were counted. */
  atLeast: ColumnName[];
}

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
  const everything = useQuery(statsQuery).data;
  const all = isFiltered(filter) ? matching : everything;
  const unmerged = useCountsOf({ ...filter, ...queryOf('ready') }, true);
  if (!all || !unmerged) return undefined;
  const ready = unmerged.counts.done;
  const atLeast: ColumnName[] = [...(all.at_least ?? [])];
  if (unmerged.at_least?.includes('done')) atLeast.push('ready');
  return { ...all.counts, ready, done: Math.max(0, all.counts.done - ready), atLeast };
}

export function describeCount(counts: Counts, column: ColumnName): string {
  return formatCount(counts[column]) + (counts.atLeast.includes(column) ? '+' : '');
}

function useCountsOf(query: ListQuery, enabled: boolean): Stats | undefined {
  return useQuery({
    queryKey: [...BOARD_KEY, 'counts', query],
    queryFn: () => api.getStats(query),
    placeholderData: keepPreviousData,
    enabled,
  }).data;
}
