// Requests to a forge's API. Octokit's client knows nothing of GitHub but its defaults, so Gitea uses it too.
import { firstLine, type ForgeAddress } from '@debrief/shared/task';
import { VERSION } from '@debrief/shared/util';
import { request } from '@octokit/request';
import { z } from 'zod';

const TIMEOUT_MS = 20_000;
const MAX_PAGES = 100;
const SAID_BYTES = 500;
const LIMITED_MS = 60_000;
const MAX_LIMITED_MS = 3_600_000;

/** `unavailable` and `limited` pass by themselves. The others need a person, and name the fix. */
type Fault = 'unavailable' | 'limited' | 'token' | 'permission' | 'refused';

export class ForgeError extends Error {
  readonly fault: Fault;
  readonly status: number | undefined;
  /** The forge's own words. */
  readonly said: string;

  constructor(fault: Fault, message: string, status?: number, said = '') {
    super(message);
    this.fault = fault;
    this.status = status;
    this.said = said;
  }

  get temporary(): boolean {
    return this.fault === 'unavailable' || this.fault === 'limited';
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ForgeError {
  return error instanceof ForgeError && !error.temporary && statuses.includes(error.status ?? 0);
}

type Parameters = Record<string, unknown>;
type Headers = Record<string, string | number | undefined>;

export interface Reply<Data> {
  data: Data;
  headers: Headers;
}

/** One token's standing with one host, which all of its repositories share. */
export interface Account {
  token: string | undefined;
  /** No request is sent before this time. */
  limitedUntil?: number;
}

export interface Dialect {
  headers: Record<string, string>;
  pageSize: Parameters;
  /** Completes "The token needs …". */
  permissions: string;
}

/** What Octokit throws. It holds the request, and so the token: it must never reach a log. */
const failureSchema = z.object({
  message: z.string(),
  response: z
    .object({ status: z.number(), headers: z.record(z.string(), z.string()), data: z.unknown() })
    .optional(),
});

/** Routes are relative to the repository, as in `GET /pulls/{number}`. */
export class ForgeHttp {
  /** The forge's clock, at its latest reply. */
  now = 0;
  readonly #address: ForgeAddress;
  readonly #account: Account;
  readonly #dialect: Dialect;
  readonly #signal: AbortSignal;

  constructor(address: ForgeAddress, account: Account, dialect: Dialect, signal: AbortSignal) {
    this.#address = address;
    this.#account = account;
    this.#dialect = dialect;
    this.#signal = signal;
  }

  async get<Data>(path: string, schema: z.ZodType<Data>, query?: Parameters): Promise<Data> {
    return (await this.send(`GET ${path}`, schema, query)).data;
  }

  async send<Data>(
    route: string,
    schema: z.ZodType<Data>,
    parameters: Parameters & { headers?: Headers } = {},
  ): Promise<Reply<Data>> {
    const { api, host, owner, name } = this.#address;
    const authorization = `token ${this.#token()}`;
    const late = new AbortController();
    const timeout = setTimeout(() => late.abort(new Error('it took too long')), TIMEOUT_MS);
    const { data, headers } = await request(route.replace(' /', ' /repos/{owner}/{repo}/'), {
      ...parameters,
      baseUrl: api,
      owner,
      repo: name,
      headers: {
        ...this.#dialect.headers,
        ...parameters.headers,
        authorization,
        'user-agent': `debrief/${VERSION}`,
      },
      request: { signal: AbortSignal.any([this.#signal, late.signal]) },
    })
      .catch((error: unknown) => {
        throw this.#explain(error);
      })
      .finally(() => clearTimeout(timeout));
    this.#readClock(headers);
    const parsed = schema.safeParse(data);
    if (parsed.success) return { data: parsed.data, headers };
    const message = `${host} sent a reply that its API does not describe. Check repo.forge, and any proxy in front of it.`;
    throw new ForgeError('unavailable', message);
  }

  /** Asks for pages by number. A `Link` could name another host, which must not get the token. */
  async *pages<Item>(
    path: string,
    schema: z.ZodType<Item[]>,
    query: Parameters = {},
    firstHeaders: Headers = {},
  ): AsyncGenerator<Reply<Item[]>> {
    let count = 0;
    for (let page = 1; page <= MAX_PAGES; page++) {
      const headers = page === 1 ? firstHeaders : {};
      const paged = { ...query, ...this.#dialect.pageSize, page, headers };
      const reply = await this.send(`GET ${path}`, schema, paged);
      yield reply;
      count += reply.data.length;
      const { link = '', 'x-total-count': total = 0 } = reply.headers;
      const more = String(link).includes('rel="next"') || count < Number(total);
      if (!more || reply.data.length === 0) return;
    }
    throw new ForgeError(
      'refused',
      `${this.#address.host} lists over ${MAX_PAGES} pages of ${path}.`,
    );
  }

  async all<Item>(path: string, schema: z.ZodType<Item[]>, query?: Parameters): Promise<Item[]> {
    const items: Item[] = [];
    for await (const { data } of this.pages(path, schema, query)) items.push(...data);
    return items;
  }

  #token(): string {
    const { host } = this.#address;
    const { token, limitedUntil = 0 } = this.#account;
    if (Date.now() < limitedUntil) throw this.#limited(limitedUntil);
    if (token) return token;
    const message = `There is no token for ${host}. Add ${host}=TOKEN to DEBRIEF_FORGE_TOKENS, on the API and the runners.`;
    throw new ForgeError('token', message);
  }

  #readClock({ date }: Headers): void {
    this.now = Date.parse(String(date)) || Date.now();
  }

  #limited(until: number): ForgeError {
    const time = new Date(until).toISOString();
    return new ForgeError(
      'limited',
      `${this.#address.host} limits Debrief's requests until ${time}.`,
    );
  }

  #explain(error: unknown): ForgeError {
    const { host, owner, name } = this.#address;
    const { message, response } = failureSchema.parse(error);
    const said = firstLine(
      message.replaceAll(this.#account.token ?? '', '[masked]').replace(/\s+/g, ' '),
      SAID_BYTES,
    );
    if (!response || response.status >= 500 || response.status === 408) {
      const cause = response ? `HTTP ${response.status}` : said;
      return new ForgeError(
        'unavailable',
        `${host} is not answering (${cause}). Debrief keeps trying.`,
        response?.status,
      );
    }
    const { status, headers } = response;
    this.#readClock(headers);
    const wait = limitedFor(status, headers, said, this.now);
    if (wait !== undefined) {
      this.#account.limitedUntil = Date.now() + wait;
      return this.#limited(this.#account.limitedUntil);
    }
    if (status === 401) {
      const fix = `${host} refused the token, which is wrong or has expired. Put a new one in DEBRIEF_FORGE_TOKENS, on the API and the runners.`;
      return new ForgeError('token', fix, status, said);
    }
    if (status === 403 || status === 404) {
      const fix = `${host} said: ${said}. Check repo.url, and the permissions of the token in DEBRIEF_FORGE_TOKENS: it needs write access to ${owner}/${name}, with ${this.#dialect.permissions}.`;
      return new ForgeError('permission', fix, status, said);
    }
    return new ForgeError('refused', `${host} said: ${said}`, status, said);
  }
}

/** GitHub says that a limit is spent with a 403 as often as with a 429. */
function limitedFor(
  status: number,
  headers: Headers,
  said: string,
  now: number,
): number | undefined {
  const {
    'retry-after': after,
    'x-ratelimit-remaining': left,
    'x-ratelimit-reset': reset,
  } = headers;
  const limited = after !== undefined || left === '0' || /rate limit/i.test(said);
  if (status !== 429 && !(status === 403 && limited)) return undefined;
  const named = [
    Number(after) * 1000,
    Date.parse(String(after)) - now,
    left === '0' ? Number(reset) * 1000 - now : Number.NaN,
  ].find(Number.isFinite);
  return Math.min(Math.max(named ?? LIMITED_MS, 1000), MAX_LIMITED_MS);
}
