import type { Scope } from '@debrief/shared/project';
import { countByStatus, listRecentTags, type Store } from '@debrief/shared/store';
import type { Stats } from '@debrief/shared/task';
import { LRUCache } from 'lru-cache';
import { throttled } from '../cache.ts';

const SCOPES_KEPT = 200;

/** Callers who see the same projects share a read. */
export function createStatsReader(store: Store): (scope: Scope) => Promise<Stats> {
  const readers = new LRUCache<string, () => Promise<Stats>, Scope>({
    max: SCOPES_KEPT,
    memoMethod: (_key, _stale, { context: scope }) =>
      throttled(async () => {
        const [{ counts }, tags] = await Promise.all([
          countByStatus(store, scope),
          listRecentTags(store, scope),
        ]);
        return { counts, tags };
      }),
  });
  return (scope) => readers.memo(JSON.stringify(scope), { context: scope })();
}
