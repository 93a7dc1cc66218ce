import type { Scope } from '../project/access.ts';
import type { Store } from './connect.ts';
import type { TaskFilter } from './models.ts';

/** Every query that lists, counts or searches tasks for a caller passes its filter through here. */
export function within(scope: Scope, filter: TaskFilter = {}): TaskFilter {
  // With `$and`, a filter on `project` can only narrow the scope, and never replace it.
  return scope === 'all' ? filter : { $and: [{ project: { $in: scope } }, filter] };
}

/** Those of the ids that name a task within the scope. */
export async function findVisibleIds(
  store: Store,
  scope: Scope,
  ids: string[],
): Promise<Set<string>> {
  const filter = within(scope, { _id: { $in: ids } });
  return new Set(await store.persist(() => store.tasks.distinct('_id', filter)));
}
