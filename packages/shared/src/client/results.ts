import type { Result } from '../result/schema.ts';
import { type Transport, taskPath } from './transport.ts';

export interface ResultMethods {
  getResult(id: string): Promise<Result>;
  /** `path` is one of the result's `files`. The body is left for the caller to stream. */
  getFile(id: string, path: string): Promise<Response>;
}

export function resultMethods({ json, send }: Transport): ResultMethods {
  return {
    getResult: (id) => json('GET', taskPath(id, '/result')),
    getFile: (id, path) =>
      send('GET', taskPath(id, `/files/${path.split('/').map(encodeURIComponent).join('/')}`)),
  };
}
