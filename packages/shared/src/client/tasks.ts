import type { TaskRequest } from '../project/unset.ts';
import type { ListQuery, StatsQuery } from '../task/filters.ts';
import type { HistoryEntry } from '../task/history.ts';
import type { Page, Stats } from '../task/replies.ts';
import type { Changes } from '../task/requests.ts';
import type { Task, TaskRow } from '../task/schema.ts';
import { type Transport, taskPath } from './transport.ts';

export interface TaskMethods {
  createTask(task: TaskRequest, options?: { idempotencyKey?: string }): Promise<Task>;
  listTasks(query?: ListQuery): Promise<Page<TaskRow>>;
  getTask(id: string, options?: { wait?: number; signal?: AbortSignal }): Promise<Task>;
  /** Resolves once the task is no longer `working`, however long that takes. */
  waitForTask(id: string, options?: { signal?: AbortSignal }): Promise<Task>;
  changeTask(id: string, changes: Changes): Promise<Task>;
  getHistory(id: string): Promise<Page<HistoryEntry>>;
  deleteTask(id: string): Promise<void>;
  getStats(query?: StatsQuery): Promise<Stats>;
}

export function taskMethods({ json, noReply }: Transport): TaskMethods {
  const methods: TaskMethods = {
    createTask: (body, { idempotencyKey } = {}) =>
      json('POST', '/api/tasks', { body, headers: { 'idempotency-key': idempotencyKey } }),
    listTasks: (query) => json('GET', '/api/tasks', { query }),
    getTask: (id, { wait, signal } = {}) => json('GET', taskPath(id), { query: { wait }, signal }),
    async waitForTask(id, { signal } = {}) {
      for (;;) {
        const current = await methods.getTask(id, { wait: 30, signal });
        if (current.status !== 'working') return current;
      }
    },
    changeTask: (id, body) => json('PATCH', taskPath(id), { body }),
    getHistory: (id) => json('GET', taskPath(id, '/history')),
    deleteTask: (id) => noReply('DELETE', taskPath(id)),
    getStats: (query) => json('GET', '/api/stats', { query }),
  };
  return methods;
}
