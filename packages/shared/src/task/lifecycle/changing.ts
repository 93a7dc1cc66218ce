// A person changes how a task is labelled, or its place in the queue.
import { addToHistory } from '../history.ts';
import type { TaskRecord } from '../record.ts';
import type { Changes } from '../requests.ts';
import { type EventOf, type Patch, type Step, UNCHANGED } from './events.ts';

export function changed(task: TaskRecord, { changes, by }: EventOf<'changed'>, now: Date): Step {
  const patch = asStored(changes);
  const fields = (Object.keys(patch) as (keyof Changes)[]).filter(
    (field) => JSON.stringify(patch[field]) !== JSON.stringify(task[field]),
  );
  if (fields.length === 0) return UNCHANGED;
  // A job's priority is fixed once it is sent. Raising `delivery` voids that job and sends a new
  // one.
  const moves = task.state === 'queued' && fields.includes('priority');
  return {
    ...patch,
    ...(moves && { delivery: task.delivery + 1 }),
    ...addToHistory(task, { action: 'changed', by, reason: fields.join(', ') }, now),
  };
}

/** As in a new task, a tag is kept once, and an empty list or map is left out. */
function asStored({ tags, metadata, ...rest }: Changes): Patch {
  return {
    ...rest,
    ...(tags && { tags: tags.length > 0 ? [...new Set(tags)] : undefined }),
    ...(metadata && { metadata: Object.keys(metadata).length > 0 ? metadata : undefined }),
  };
}
