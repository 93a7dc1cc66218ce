// One declaration of a route gives its validation, its handler's types and its OpenAPI entry.
import { type Role, roleSchema } from '@debrief/shared/project';
import { taskIdSchema } from '@debrief/shared/task';
import type { Express, Request, Response } from 'express';
import { z } from 'zod';
import type { Api } from '../api.ts';
import { type Caller, callerOf, requireRole } from '../auth/caller.ts';
import { requireOnlyFields, requireSandbox } from '../auth/members.ts';
import { findTask } from '../tasks/find.ts';
import { readJson } from './body.ts';
import { invalid, ProblemError } from './problem.ts';
import { logOf } from './request-id.ts';
import { validate } from './validate.ts';

const NOTHING = z.strictObject({});

export interface Operation<
  Query = unknown,
  Headers = unknown,
  Body = unknown,
  Reply = unknown,
  Params = unknown,
> {
  /** The OpenAPI operation id. */
  name: string;
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** `{id}` stands for a task's id. Any other `{name}` is a field of `params`. `{path}` may hold slashes. */
  path: string;
  summary: string;
  /** The lowest role that may call it. `public` needs no token. */
  access: Role | 'public';
  /** The fields of the body, such as `agent.type`, that anyone but an admin may give. By default, none. */
  memberFields?: readonly string[];
  params?: z.ZodObject & z.ZodType<Params>;
  query?: z.ZodObject & z.ZodType<Query>;
  headers?: z.ZodObject & z.ZodType<Headers>;
  body?: z.ZodType<Body>;
  /** The body is a file's bytes, which the handler reads. */
  rawBody?: true;
  /** With a `schema`, the handler returns JSON. With a `stream` type, it writes the reply itself. */
  reply: { status?: number; description: string; schema?: z.ZodType<Reply>; stream?: string };
  /** What a status means here, beyond the problems that any route can give. */
  problems?: Record<number, string>;
}

export interface Call<Query = unknown, Headers = unknown, Body = unknown, Params = unknown> {
  api: Api;
  req: Request;
  res: Response;
  caller: Caller;
  /** The task that the path names, if it names one. */
  id: string;
  params: Params;
  query: Query;
  headers: Headers;
  body: Body;
}

export interface Endpoint extends Operation {
  serve(api: Api, req: Request, res: Response): Promise<void>;
}

export function endpoint<Query, Headers, Body, Reply = void, Params = unknown>(
  operation: Operation<Query, Headers, Body, Reply, Params>,
  handle: (call: Call<Query, Headers, Body, Params>) => NoInfer<Reply> | Promise<NoInfer<Reply>>,
): Endpoint {
  const { name, method, access, reply } = operation;
  if (access !== 'public' && !roleSchema.options.includes(access)) {
    throw new Error(`The route ${name} does not say who may call it. Give it an \`access\`.`);
  }

  async function serve(api: Api, req: Request, res: Response): Promise<void> {
    const id = taskIdOf(req);
    const caller = callerOf(res);
    const isLimited = access !== 'public' && caller.role !== 'admin';
    if (isLimited) {
      // Here, so that no route can forget it, and first, so that another project's task is always a 404.
      const task = id ? await findTask({ api, caller, id }) : undefined;
      requireRole(caller, access);
      if (task && method !== 'get') requireSandbox(task);
    }

    // Express splits `{path}` at its slashes.
    const inPath = Object.entries(req.params).map(([key, parts]) => [
      key,
      [parts].flat().join('/'),
    ]);
    const params =
      operation.params && validate(operation.params, Object.fromEntries(inPath), 'path');
    const query = validate(operation.query ?? NOTHING, req.query, 'query');
    const headers = operation.headers && validate(operation.headers, req.headers, 'headers');
    const json = method === 'get' || operation.rawBody ? {} : await readJson(req, res);
    if (isLimited) requireOnlyFields(json, operation.memberFields ?? []);
    const body = validate<unknown>(operation.body ?? NOTHING, json, 'body');

    res.status(reply.status ?? 200).set('cache-control', 'no-store');
    const call = { api, req, res, caller, id, params, query, headers, body } as Call<
      Query,
      Headers,
      Body,
      Params
    >;
    const result = await handle(call);
    if (reply.schema) res.json(result);
    else res.end();
  }
  return { ...operation, serve };
}

export function mount(app: Express, api: Api, endpoints: Endpoint[]): void {
  for (const path of new Set(endpoints.map((each) => each.path))) {
    const route = app.route(path.replace('{path}', '*path').replace(/\{(\w+)\}/g, ':$1'));
    const here = endpoints.filter((each) => each.path === path);
    for (const each of here)
      route[each.method]((req, res) => each.serve(forRequest(api, res), req, res));

    const allowed = here.map(({ method }) => method.toUpperCase()).join(', ');
    route.all((req, res) => {
      res.set('allow', allowed);
      throw new ProblemError('method_not_allowed', `${path} takes ${allowed}, not ${req.method}.`);
    });
  }
}

/** Whatever the request does, down to the lifecycle, is then logged with the request's id. */
export function forRequest(api: Api, res: Response): Api {
  return { ...api, backend: { ...api.backend, log: logOf(res) } };
}

/** Aborts when the client has gone, its token has ended, the API is stopping, or the time is up. */
export function untilHangUp({ api, res, caller }: Call, timeoutMs?: number): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => {
    clearTimeout(timer);
    api.stopping.removeEventListener('abort', abort);
    controller.abort();
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(abort, timeoutMs);
  api.stopping.addEventListener('abort', abort);
  res.once('close', abort);
  if (caller.credential) api.revocations.watch(caller.credential, abort, controller.signal);
  if (api.stopping.aborted || res.closed) abort();
  return controller.signal;
}

function taskIdOf({ params }: Request): string {
  if (params.id === undefined) return '';
  const parsed = taskIdSchema.safeParse(params.id);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ message }) => ({ field: 'id', message }));
  throw invalid(faults, 'not_found');
}
