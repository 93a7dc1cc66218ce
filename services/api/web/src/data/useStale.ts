import type { Query } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { isTemporary, queryClient } from './api.ts';

const CHECK_MS = 1000;
/** A request to an API whose database is frozen does not fail. It hangs. */
const PATIENCE_MS = 10_000;

/** Whether anything on show could not be read again. */
export function useStale(): boolean {
  const [stale, setStale] = useState(false);
  useEffect(() => {
    const cache = queryClient.getQueryCache();
    const askedAt = new WeakMap<Query, number>();
    const unsubscribe = cache.subscribe(({ query }) => {
      if (query.state.fetchStatus === 'idle') askedAt.delete(query as Query);
      else if (!askedAt.has(query as Query)) askedAt.set(query as Query, Date.now());
    });
    const isStale = (query: Query): boolean =>
      query.state.data !== undefined &&
      (isTemporary(query.state.error) ||
        Date.now() - (askedAt.get(query) ?? Date.now()) > PATIENCE_MS);
    const timer = setInterval(
      () => setStale(cache.findAll({ type: 'active' }).some(isStale)),
      CHECK_MS,
    );
    return () => {
      unsubscribe();
      clearInterval(timer);
    };
  }, []);
  return stale;
}
