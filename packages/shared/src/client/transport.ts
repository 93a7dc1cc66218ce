import { type Problem, problemSchema } from '../task/replies.ts';

export interface Connection {
  /** The API's address, such as `http://127.0.0.1:7420`. */
  url: string;
  /** Left out in a browser, which has the cookie. */
  token?: string;
}

export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';
}

interface RequestParts {
  query?: Record<string, string | string[] | number | undefined>;
  headers?: Record<string, string | undefined>;
  body?: unknown;
  /** Sent as they are, in place of a JSON `body`. */
  bytes?: Blob;
  signal?: AbortSignal;
}

export interface Transport {
  send: (method: string, path: string, parts?: RequestParts) => Promise<Response>;
  json: <Reply>(method: string, path: string, parts?: RequestParts) => Promise<Reply>;
  /** For a route that replies 204. */
  noReply: (method: string, path: string, parts?: RequestParts) => Promise<void>;
}

export function taskPath(id: string, suffix = ''): string {
  return `/api/tasks/${encodeURIComponent(id)}${suffix}`;
}

export function createTransport({ url, token }: Connection): Transport {
  const base = url.replace(/\/$/, '');

  const send: Transport['send'] = async (method, path, parts = {}) => {
    const { query, headers, body, bytes, signal } = parts;
    const search = new URLSearchParams(definedEntries(query)).toString();
    const request = new Request(`${base}${path}${search && `?${search}`}`, {
      method,
      signal,
      headers: definedEntries({
        authorization: token && `Bearer ${token}`,
        'content-type': body === undefined ? undefined : 'application/json',
        ...headers,
      }),
      body: body === undefined ? bytes : JSON.stringify(body),
    });
    // The signal is passed again because Node lets go of it when the Request is collected.
    const response = await fetch(request, { signal }).catch((cause: unknown) => {
      signal?.throwIfAborted();
      throw new UnreachableError(`Cannot reach Debrief at ${base}.`, { cause });
    });
    if (!response.ok || isPage(response)) throw new ApiError(await readProblem(response));
    return response;
  };

  return {
    send,
    json: async <Reply>(method: string, path: string, parts?: RequestParts) =>
      (await (await send(method, path, parts)).json()) as Reply,
    async noReply(method, path, parts) {
      await send(method, path, parts);
    },
  };
}

function definedEntries(values: RequestParts['query'] = {}): [string, string][] {
  return Object.entries(values).flatMap(([name, value]): [string, string][] =>
    [value ?? []].flat().map((each) => [name, String(each)]),
  );
}

/** A proxy in front of the API has error pages of its own. */
async function readProblem(response: Response): Promise<Problem> {
  const parsed = problemSchema.safeParse(await response.json().catch(() => undefined));
  return parsed.data ?? unexpectedReply(response);
}

/** No route replies with a page. A proxy's sign-in form must not pass for a log, or for a success. */
function isPage({ headers }: Response): boolean {
  return (
    /^text\/html/i.test(headers.get('content-type') ?? '') && !headers.has('content-disposition')
  );
}

export function unexpectedReply({ status, statusText }: Response): Problem {
  return {
    type: 'about:blank',
    title: statusText,
    status,
    code: 'unexpected_reply',
    detail: `The server replied with HTTP ${status}, and not as Debrief does. Check the address, and any proxy in front of it.`,
  };
}
