import { MEMBER_TASK_FIELDS, taskRequestSchema } from '@debrief/shared/project';
import {
  getQuerySchema,
  listQuerySchema,
  MAX_WAIT_SECONDS,
  publicRow,
  publicTask,
  statsQuerySchema,
  statsSchema,
  type TaskRecord,
  taskRowSchema,
  taskSchema,
} from '@debrief/shared/task';
import { requireStillValid } from '../auth/caller.ts';
import { type Call, endpoint, untilHangUp } from '../http/endpoint.ts';
import { idempotencyHeaders } from '../http/idempotency.ts';
import { fromCursor, pageSchema, toCursor } from '../http/paging.ts';
import { createTask } from '../tasks/create.ts';
import { removeTask } from '../tasks/delete.ts';
import { findTask } from '../tasks/find.ts';
import { countTasks, listTasks } from '../tasks/list.ts';

const create = endpoint(
  {
    name: 'createTask',
    method: 'post',
    path: '/api/tasks',
    summary: 'Create a task',
    access: 'member',
    memberFields: MEMBER_TASK_FIELDS,
    headers: idempotencyHeaders,
    body: taskRequestSchema,
    reply: { status: 201, description: 'The task.', schema: taskSchema },
    problems: { 422: 'The idempotency key was used with another body.' },
  },
  async ({ api, res, caller, headers, body }) => {
    const origin = { caller, key: headers['idempotency-key'] };
    const { task, replayed } = await createTask(api, body, origin);
    res.set('location', `/api/tasks/${task.id}`);
    if (replayed) res.set('idempotent-replayed', 'true');
    return publicTask(task, api.publicUrl);
  },
);

const list = endpoint(
  {
    name: 'listTasks',
    method: 'get',
    path: '/api/tasks',
    summary: 'List tasks, newest first',
    access: 'viewer',
    query: listQuerySchema,
    reply: { description: 'One page.', schema: pageSchema(taskRowSchema) },
  },
  async ({ api, caller, query: { cursor, limit, ...filters } }) => {
    const before = cursor ? fromCursor(cursor) : undefined;
    // The extra row tells whether there is another page.
    const rows = await listTasks(api, caller.scope, { ...filters, before, limit: limit + 1 });
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      data: rows.slice(0, limit).map((row) => publicRow(row, api.publicUrl)),
      next_cursor: last ? toCursor(last.position) : null,
    };
  },
);

const get = endpoint(
  {
    name: 'getTask',
    method: 'get',
    path: '/api/tasks/{id}',
    summary: 'Get a task, or wait for it',
    access: 'viewer',
    query: getQuerySchema,
    reply: { description: 'The whole task.', schema: taskSchema },
  },
  async (call) => {
    const { wait } = call.query;
    const settled = wait ? await waitWhileWorking(call, wait) : undefined;
    const task = await call.api.scheduler.explain(settled ?? (await findTask(call)));
    return publicTask(task, call.api.publicUrl);
  },
);

const remove = endpoint(
  {
    name: 'deleteTask',
    method: 'delete',
    path: '/api/tasks/{id}',
    summary: 'Delete a task, with its runs, output and checkpoints',
    access: 'admin',
    reply: { status: 204, description: 'It is gone.' },
    problems: { 409: 'It is running, or an unfinished task depends on it.' },
  },
  removeTask,
);

const stats = endpoint(
  {
    name: 'getStats',
    method: 'get',
    path: '/api/stats',
    summary: 'Count tasks by status',
    access: 'viewer',
    query: statsQuerySchema,
    reply: {
      description: 'The counts of the tasks that pass the filters, and the tags of recent tasks.',
      schema: statsSchema,
    },
  },
  async ({ api, caller: { scope }, query }) => {
    const all = await api.readStats(scope);
    if (Object.keys(query).length === 0) return all;
    return { ...all, ...(await countTasks(api, scope, query)) };
  },
);

async function waitWhileWorking(call: Call, seconds: number): Promise<TaskRecord | undefined> {
  const signal = untilHangUp(call, Math.min(seconds, MAX_WAIT_SECONDS) * 1000);
  for await (const { task } of call.api.watcher.watch(call.id, signal, { settled: true })) {
    if (task.status !== 'working') return task;
  }
  await requireStillValid(call.caller);
  return undefined;
}

export const taskEndpoints = [create, list, get, remove, stats];
