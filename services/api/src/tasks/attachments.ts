import { renewUploads, type Store } from '@debrief/shared/store';
import type { Caller } from '../auth/caller.ts';
import { invalid } from '../http/problem.ts';

/**
 * Refuses an id that names no file. To anyone but an admin, another token's file is no file either,
 * unless an admin has `shared` it through a project's defaults.
 */
export async function checkAttachments(
  store: Store,
  caller: Caller,
  ids: string[] = [],
  { shared = false } = {},
): Promise<void> {
  if (ids.length === 0) return;
  const uploaders = await renewUploads(store, ids);
  const anyones = shared || caller.role === 'admin';
  const faults = ids.flatMap((id, index) => {
    if (anyones ? uploaders.has(id) : uploaders.get(id) === caller.name) return [];
    const message = `this token has no file ${id}. One that no task uses expires after a day: upload it again`;
    return [{ field: `attachments.${index}`, message }];
  });
  if (faults.length > 0) throw invalid(faults);
}
