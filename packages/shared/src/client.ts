// The typed client of the HTTP API. It runs in Node and in browsers.
import { type Connection, createTransport } from './client/transport.ts';
import { type StreamOptions, streamEvents } from './client/stream.ts';
import type {
  AgentInfo,
  ChangeEvent,
  Hold,
  Page,
  Runner,
  Session,
  Stats,
  TaskStreamEvent,
} from './task/replies.ts';
import type {
  Answer,
  CreateTask,
  ListQuery,
  LogQuery,
  Message,
  Overrides,
  PinRequest,
} from './task/requests.ts';
import type { Run, Task, TaskRow } from './task/schema.ts';

export type { StreamOptions } from './client/stream.ts';
export { ApiError, type Connection, UnreachableError } from './client/transport.ts';
export type * from './task/replies.ts';
export type * from './task/requests.ts';
export type * from './task/schema.ts';

/** Methods reject with `ApiError` when the API refuses, and `UnreachableError` when it is silent. */
export interface Client {
  createTask(task: CreateTask, options?: { idempotencyKey?: string }): Promise<Task>;
  listTasks(query?: ListQuery): Promise<Page<TaskRow>>;
  getTask(id: string, options?: { wait?: number; signal?: AbortSignal }): Promise<Task>;
  /** Resolves once the task is no longer `working`, however long that takes. */
  waitForTask(id: string, options?: { signal?: AbortSignal }): Promise<Task>;
  deleteTask(id: string): Promise<void>;

  answer(id: string, answer: Answer): Promise<Task>;
  sendMessage(id: string, message: Message): Promise<Task>;
  cancel(id: string): Promise<Task>;
  retry(id: string, overrides?: Overrides): Promise<Task>;
  summarize(id: string): Promise<Task>;
  pin(id: string, pin: PinRequest): Promise<Task>;
  unpin(id: string): Promise<Task>;

  listRuns(id: string): Promise<Page<Run>>;
  /** These three can be large, so the body is left for the caller to stream. */
  getLog(id: string, query?: LogQuery): Promise<Response>;
  getDiff(id: string): Promise<Response>;
  getBundle(id: string): Promise<Response>;

  /** Replays every run, then follows. It reconnects by itself, with no gap or repeat. */
  taskEvents(id: string, options?: StreamOptions): AsyncGenerator<TaskStreamEvent>;
  /** Changes made while disconnected are not replayed: reload in `onConnection`. */
  changes(options?: StreamOptions): AsyncGenerator<ChangeEvent>;

  getStats(): Promise<Stats>;
  listAgents(): Promise<Page<AgentInfo>>;
  listRunners(): Promise<Page<Runner>>;
  listHolds(): Promise<Page<Hold>>;
  deleteHolds(): Promise<void>;

  /** For browsers: trades a token for a cookie. */
  signIn(token: string): Promise<Session>;
  getSession(): Promise<Session>;
  signOut(): Promise<void>;
}

export function createClient(connection: Connection): Client {
  const transport = createTransport(connection);
  const { json, send } = transport;
  const task = (id: string, part = ''): string => `/api/tasks/${encodeURIComponent(id)}${part}`;
  const remove = async (path: string): Promise<void> => {
    await send('DELETE', path);
  };

  const client: Client = {
    createTask: (body, { idempotencyKey } = {}) =>
      json('POST', '/api/tasks', { body, headers: { 'idempotency-key': idempotencyKey } }),
    listTasks: (query) => json('GET', '/api/tasks', { query }),
    getTask: (id, { wait, signal } = {}) => json('GET', task(id), { query: { wait }, signal }),
    async waitForTask(id, { signal } = {}) {
      for (;;) {
        const current = await client.getTask(id, { wait: 30, signal });
        if (current.status !== 'working') return current;
      }
    },
    deleteTask: (id) => remove(task(id)),

    answer: (id, body) => json('POST', task(id, '/answer'), { body }),
    sendMessage: (id, body) => json('POST', task(id, '/messages'), { body }),
    cancel: (id) => json('POST', task(id, '/cancel')),
    retry: (id, body) => json('POST', task(id, '/retry'), { body }),
    summarize: (id) => json('POST', task(id, '/summarize')),
    pin: (id, body) => json('PUT', task(id, '/pin'), { body }),
    unpin: (id) => json('DELETE', task(id, '/pin')),

    listRuns: (id) => json('GET', task(id, '/runs')),
    getLog: (id, query) => send('GET', task(id, '/log'), { query }),
    getDiff: (id) => send('GET', task(id, '/diff')),
    getBundle: (id) => send('GET', task(id, '/bundle')),

    taskEvents: (id, options) => streamEvents(transport, task(id, '/events'), options),
    changes: (options) => streamEvents(transport, '/api/events', options),

    getStats: () => json('GET', '/api/stats'),
    listAgents: () => json('GET', '/api/agents'),
    listRunners: () => json('GET', '/api/runners'),
    listHolds: () => json('GET', '/api/holds'),
    deleteHolds: () => remove('/api/holds'),

    signIn: (token) =>
      json('POST', '/api/session', { headers: { authorization: `Bearer ${token}` } }),
    getSession: () => json('GET', '/api/session'),
    signOut: () => remove('/api/session'),
  };
  return client;
}
