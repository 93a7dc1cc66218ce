import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { downloadFile, listAttachedFiles, type Store } from '@debrief/shared/store';
import type { TaskRecord } from '@debrief/shared/task';
import type { Assignment } from '../../agents/adapter.ts';

/** Puts the attached files in the adapter's folder, which is beside the workspace and never committed. */
export async function fetchAttachments(
  store: Store,
  task: TaskRecord,
  scratch: string,
): Promise<Assignment['attachments']> {
  const attached = await listAttachedFiles(store, task);
  if (attached.length === 0) return undefined;
  const folder = join(scratch, 'attachments');
  await mkdir(folder, { recursive: true });
  for (const { name, file } of attached) {
    await writeFile(join(folder, basename(name)), downloadFile(store, file), { flag: 'wx' });
  }
  const files = attached.map(({ id, name }) => ({
    name,
    withFollowUp: !task.attachments?.includes(id),
  }));
  return { folder, files };
}
