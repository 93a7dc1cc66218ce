import type { Task, TaskRequest } from '@debrief/shared/client';
import { z } from 'zod';
import { draftFileSchema, markRefused } from '../attach/files.ts';
import { api, isRefusal } from '../data/api.ts';
import { createDrafts, randomKey, storageKey } from '../data/drafts.ts';

const taskDraftSchema = z.object({
  /** Empty for none. */
  project: z.string(),
  texts: z.record(z.string(), z.string()),
  files: z.array(draftFileSchema),
  /** The `Idempotency-Key`, once it has been sent. */
  key: z.string().optional(),
});
export type TaskDraft = z.infer<typeof taskDraftSchema>;

/** One for each way into the form, so that a copy of a task does not overwrite a half-written one. */
export const taskDrafts = createDrafts('tasks', taskDraftSchema);

/**
 * A draft keeps its key through reloads and edits, since a request that got no reply may have made
 * its task. If it did, the API returns that task, or refuses with a 422 if the draft has changed.
 */
export async function sendDraft(id: string, draft: TaskDraft, body: TaskRequest): Promise<Task> {
  const key = draft.key ?? randomKey();
  taskDrafts.set(id, { ...draft, key });
  try {
    const task = await api.createTask(body, { idempotencyKey: key });
    rememberProject(draft.project);
    taskDrafts.set(id, undefined);
    return task;
  } catch (error) {
    const files = markRefused(draft.files, error);
    // After a 422 its writer is told of the first task, and may then want a second.
    taskDrafts.set(id, { ...draft, files, key: isRefusal(error, 422) ? undefined : key });
    throw error;
  }
}

export function recallProject(): string | null {
  try {
    return localStorage.getItem(storageKey('project'));
  } catch {
    return null;
  }
}

export function rememberProject(name: string): void {
  try {
    localStorage.setItem(storageKey('project'), name);
  } catch {
    // Storage is full or forbidden, so the form will start from the first project.
  }
}
