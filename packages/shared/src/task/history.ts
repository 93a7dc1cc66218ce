// Who did what to a task. Answers and follow-ups are in its `interactions` instead.
import { z } from 'zod';
import type { TaskRecord } from './record.ts';
import { timeSchema } from './schema.ts';

/** A script that pins and unpins in a loop must not outgrow the task's document. */
const ENTRIES_KEPT = 200;

export const historyEntrySchema = z
  .object({
    at: timeSchema,
    action: z.enum([
      'created',
      'cancelled',
      'retried',
      'pinned',
      'unpinned',
      'changed',
      'merged',
      'closed',
    ]),
    by: z.string().describe("A token's name, `debrief` or `forge:<login>`."),
    reason: z.string().optional(),
  })
  .meta({ id: 'HistoryEntry' });
export type HistoryEntry = z.infer<typeof historyEntrySchema>;

/** For a step of the lifecycle to spread into its patch, so that one write saves both. */
export function addToHistory(
  task: Pick<TaskRecord, 'history'>,
  { action, by, reason }: Omit<HistoryEntry, 'at'>,
  now: Date,
): Pick<TaskRecord, 'history'> {
  const entry = { at: now.toISOString(), action, by, ...(reason && { reason }) };
  return { history: [...(task.history ?? []), entry].slice(-ENTRIES_KEPT) };
}

/** Oldest first. Its creation is not stored as an entry, since the task itself says who and when. */
export function historyOf({ created_at, created_by, history = [] }: TaskRecord): HistoryEntry[] {
  return [{ at: created_at, action: 'created', by: created_by }, ...history];
}
