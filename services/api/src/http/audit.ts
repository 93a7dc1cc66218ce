import type { Call } from './endpoint.ts';

/**
 * Logs who made a change that no task's history can hold, such as a delete or a pause. Call it once
 * the change is stored, and pass no secret. `grep '"audit":true'` finds these lines.
 */
export function audit(
  { api, caller }: Pick<Call, 'api' | 'caller'>,
  change: string,
  fields: Record<string, unknown> = {},
): void {
  api.backend.log.info({ audit: true, by: caller.name, ...fields }, change);
}
