import { FILTER_FIELDS, METADATA_PREFIX, type ParsedListQuery } from '../task/filters.ts';
import type { TaskFilter } from './models.ts';

export type Filters = Omit<ParsedListQuery, 'cursor' | 'limit'>;

/** One condition for each filter that is given, other than the search and the id's prefix. */
export function conditionsOf(filters: Filters): TaskFilter[] {
  const fields: Record<string, string | undefined> = FILTER_FIELDS;
  return Object.entries(filters).flatMap(([name, values]): TaskFilter[] => {
    if (!Array.isArray(values)) return [];
    if (name === 'since') return [{ $or: values.map((time) => ({ updated_at: { $gte: time } })) }];
    if (name.startsWith(METADATA_PREFIX)) {
      return [hasMetadata(name.slice(METADATA_PREFIX.length), values)];
    }
    const field = fields[name];
    return field ? [{ [field]: { $in: values } }] : [];
  });
}

/** In a path, MongoDB would read the key `ticket.id` as two levels, and `$id` as an operator. */
function hasMetadata(key: string, values: string[]): TaskFilter {
  if (/^[^.$]+$/.test(key)) return { [`metadata.${key}`]: { $in: values } };
  const stored = { $getField: { field: { $literal: key }, input: '$metadata' } };
  return { $expr: { $in: [stored, { $literal: values }] } };
}
