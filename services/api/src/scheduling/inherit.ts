// A task with `start_from` gets its own copy of its parent's work at the moment it is released. The
// parent may get a follow-up while the child is still queued, and be cancelled half-way through it.
import type { Backend } from '@debrief/shared/service';
import { downloadFile, getTask, type Store, uploadFile } from '@debrief/shared/store';
import {
  explainExpiry,
  reviewDependencies,
  type TaskEvent,
  type TaskOutline,
  type TaskRecord,
} from '@debrief/shared/task';

/** Adds that work to the event that releases a task, or says why the task must wait after all. */
export async function withInheritance(
  { store, log }: Backend,
  { id, start_from }: TaskOutline,
  event: TaskEvent | undefined,
): Promise<TaskEvent | undefined> {
  if (event?.type !== 'released' || !start_from) return event;
  return releaseWithWork(store, id, start_from).catch((err: unknown) => {
    log.warn({ err, task: id }, "cannot copy the parent's work yet");
    return undefined;
  });
}

async function releaseWithWork(store: Store, id: string, parentId: string): Promise<TaskEvent> {
  const source = await findSource(store, parentId);
  if (source.task?.status !== 'done') {
    const statuses = new Map(source.task && [[source.id, source.task.status]]);
    return reviewDependencies({ depends_on: [source.id] }, statuses);
  }
  if (source.task.expired_at) {
    const error = `${explainExpiry(source.task)} Cancel this one, and create it without start_from.`;
    return { type: 'waiting', wait: { reason: 'dependency', error, blocked: true } };
  }
  const work = source.task.checkpoint?.workspace;
  if (!work) return { type: 'released', checkpoint: {} };

  const { base_sha, head_sha, tree_sha, snapshot_sha, state_sha, target, files_changed } = work;
  const bundle = work.bundle && (await uploadFile(store, id, 0, downloadFile(store, work.bundle)));
  const copy = {
    base_sha,
    head_sha,
    tree_sha,
    snapshot_sha,
    state_sha,
    target,
    files_changed,
    bundle,
  };
  const by_member = source.task.touched_by_member;
  return { type: 'released', checkpoint: { workspace: { ...copy, inherited: true } }, by_member };
}

/** A parent that was pinned as done before it had any work passes on that of its own parent. */
async function findSource(store: Store, id: string): Promise<{ id: string; task?: TaskRecord }> {
  const task = await getTask(store, id);
  const passesOn = task?.status === 'done' && !task.checkpoint && !task.expired_at;
  return passesOn && task.start_from ? findSource(store, task.start_from) : { id, task };
}
