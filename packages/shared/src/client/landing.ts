import type { MergeRequest } from '../task/landing.ts';
import type { Task } from '../task/schema.ts';
import { type Transport, taskPath } from './transport.ts';

export interface LandingMethods {
  /** Resolves once the merge has been asked for. `landing.state` then says how it goes. */
  merge(id: string, request?: MergeRequest): Promise<Task>;
  close(id: string): Promise<Task>;
}

export function landingMethods({ json }: Transport): LandingMethods {
  return {
    merge: (id, body) => json('POST', taskPath(id, '/merge'), { body }),
    close: (id) => json('POST', taskPath(id, '/close')),
  };
}
