import type { Backend, Service } from '@debrief/shared/service';
import { indexForSearch } from '@debrief/shared/store';
import { everyUnderLock } from '../every-under-lock.ts';

const INTERVAL_MS = 30_000;

/**
 * Keeps the search index a minute or so behind; a search reads the newer tasks themselves. A change
 * dated 10:00:00 may be written much later, if MongoDB is down. So a pass goes only to 30 s before
 * the start of the last pass, which leaves such a write time to land once MongoDB is back.
 */
export function startSearchIndex(backend: Backend): Service {
  const { store } = backend;
  let previousPass = store.now();
  return everyUnderLock(backend, { name: 'search index', intervalMs: INTERVAL_MS }, () => {
    const until = new Date(previousPass.getTime() - INTERVAL_MS);
    previousPass = store.now();
    return indexForSearch(store, until);
  });
}
