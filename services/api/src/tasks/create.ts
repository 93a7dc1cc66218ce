import { createHash } from 'node:crypto';
import { submit } from '@debrief/shared/service';
import { findByIdempotencyKey, getStatuses, getTask, type Store } from '@debrief/shared/store';
import {
  newTask,
  type ParsedCreateTask,
  type TaskRecord,
  withoutCredentials,
} from '@debrief/shared/task';
import type { Api } from '../api.ts';
import { type FieldError, invalid } from '../http/problem.ts';
import { FAULTS_SHOWN } from '../http/validate.ts';

export interface Created {
  task: TaskRecord;
  /** The idempotency key had been used before, and this is the task of that time. */
  replayed: boolean;
}

export async function createTask(
  { backend, agents, scheduler }: Api,
  request: ParsedCreateTask,
  { by, key }: { by: string; key?: string },
): Promise<Created> {
  const { store } = backend;
  // A token's name holds no colon, so two tokens that send the same key cannot collide.
  const idempotency = key ? { key: `${by}:${key}`, digest: digestOf(request) } : undefined;
  // Before the checks: a repeat gets its task even if a dependency has since been deleted.
  const earlier = idempotency && (await findByIdempotencyKey(store, idempotency.key));
  if (earlier) return replay(earlier, idempotency);

  await checkDependencies(store, request);
  const parent = await findParent(store, request);
  const task = newTask(request, { by, now: new Date(), idempotency, parent });
  await agents.check(task.agent);

  const stored = await submit(backend, task);
  if (stored.id !== task.id) return replay(stored, idempotency);
  backend.log.info({ task: task.id, agent: task.agent.type, by }, 'created');
  return { task: await scheduler.place(task), replayed: false };
}

function replay(task: TaskRecord, idempotency: TaskRecord['idempotency']): Created {
  if (task.idempotency?.digest === idempotency?.digest) return { task, replayed: true };
  const message = `was used for task ${task.id}, with another body. Send that body, or a new key`;
  throw invalid([{ field: 'Idempotency-Key', message }], 'idempotency_mismatch');
}

function digestOf(request: ParsedCreateTask): string {
  const sortKeys = (_: string, value: unknown): unknown =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return createHash('sha256').update(JSON.stringify(request, sortKeys)).digest('base64url');
}

async function checkDependencies(store: Store, { depends_on }: ParsedCreateTask): Promise<void> {
  if (!depends_on?.length) return;
  const known = await getStatuses(store, depends_on);
  const faults = depends_on.flatMap((id, index) =>
    known.has(id) ? [] : [unknownTask(`depends_on.${index}`, id)],
  );
  if (faults.length > 0) throw invalid(faults.slice(0, FAULTS_SHOWN));
}

/** A `repo` beside `start_from` can change only the credentials and `push`. */
async function findParent(
  store: Store,
  { start_from, repo }: ParsedCreateTask,
): Promise<TaskRecord | undefined> {
  if (!start_from) return undefined;
  const parent = await getTask(store, start_from);
  if (!parent) throw invalid([unknownTask('start_from', start_from)]);

  const inherits = `start_from goes on from the workspace of task ${start_from}`;
  if (repo && withoutCredentials(repo.url) !== parent.repo?.url) {
    const message = `${inherits}, which has ${parent.repo ? 'another' : 'no'} repository. Leave repo out`;
    throw invalid([{ field: 'repo.url', message }]);
  }
  if (repo?.ref) throw invalid([{ field: 'repo.ref', message: `${inherits}. Leave ref out` }]);
  return parent;
}

function unknownTask(field: string, id: string): FieldError {
  return { field, message: `there is no task ${id}` };
}
