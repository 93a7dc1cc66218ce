import type { Collections } from '../models.ts';

/**
 * One numbered change to stored data. Services of the release before may be running beside it, so
 * it changes each document in a single update, and keeps every field that they cannot do without.
 */
export interface Migration {
  /** From 1, with no gaps. */
  number: number;
  /** Must be safe to repeat: after a kill half-way, the next service to start runs it again. */
  run(collections: Collections): Promise<void>;
  /** Converts what older services have written since. Each sweep calls it, so it needs an index. */
  catchUp?(collections: Collections): Promise<void>;
}
