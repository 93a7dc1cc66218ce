// What the scripted model servers share: the script, the record of requests and the loopback listener.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export type Block =
  | { text: string }
  | { thinking: string }
  | { tool: string; input: unknown; id?: string; namespace?: string };

export interface Reply {
  blocks: Block[];
  /** Anthropic's `stop_reason`, where it is not the usual one. */
  stop?: string;
}

export interface Refusal {
  status: number;
  /** The provider's own error object. */
  error: Record<string, unknown>;
  headers?: Record<string, string>;
}

/** The reply to one request. A request takes the first step that it matches. */
export type Step = (Reply | Refusal) & {
  /** Text that the request's body must hold. */
  match?: string;
  /** The step is never used up. */
  repeat?: boolean;
  /** How long the model thinks. */
  delayMs?: number;
  /** Holds the reply back until this settles. */
  until?: Promise<unknown>;
};

export interface ModelRequest {
  path: string;
  headers: IncomingMessage['headers'];
  text: string;
  body: Record<string, unknown>;
}

export interface ScriptedModel {
  url: string;
  /** Every request for a reply, oldest first. */
  requests: ModelRequest[];
  /** Adds steps to the end of the script. */
  add(...steps: Step[]): void;
  /** Forgets the script and the requests, so that a file's tests can share a server. */
  reset(): void;
  close(): Promise<void>;
}

/** One provider's wire format. */
export interface Dialect {
  /** The paths that take a step. */
  generates: RegExp;
  /** Fixed replies for the other paths, by their ending. */
  fixed?: Record<string, unknown>;
  errorBody(refusal: Refusal): unknown;
  reply(response: ServerResponse, blocks: Block[], request: ModelRequest, stop?: string): void;
}

/** What every reply says that it used. */
export const TOKENS_PER_REPLY = { input: 1000, output: 100 };

const EXHAUSTED: Step = { blocks: [{ text: 'SCRIPT EXHAUSTED' }] };

export async function startScriptedModel(dialect: Dialect, script: Step[]): Promise<ScriptedModel> {
  const steps = [...script];
  const requests: ModelRequest[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (incoming.url ?? '').split('?');
    const text = await readText(incoming);
    if (incoming.method !== 'POST' || !dialect.generates.test(path)) {
      const fixed = Object.entries(dialect.fixed ?? {}).find(([end]) => path.endsWith(end));
      return sendJson(response, fixed ? 200 : 404, fixed?.[1] ?? {});
    }
    const request = { path, headers: incoming.headers, text, body: JSON.parse(text) };
    requests.push(request);
    const step = takeStep(steps, text);
    if (step.delayMs) await sleep(step.delayMs);
    await step.until;
    if ('blocks' in step) dialect.reply(response, step.blocks, request, step.stop);
    else sendJson(response, step.status, dialect.errorBody(step), step.headers);
  }

  // A CLI that is killed mid-request aborts its upload.
  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    add: (...more) => void steps.push(...more),
    reset() {
      steps.length = 0;
      requests.length = 0;
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function takeStep(steps: Step[], requestText: string): Step {
  const step = steps.find(({ match }) => requestText.includes(match ?? ''));
  if (step && !step.repeat) steps.splice(steps.indexOf(step), 1);
  return step ?? EXHAUSTED;
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers: Record<string, string> = {},
): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(body));
}

/** Sends a whole event stream. An event's `type`, if it has one, is also its name. */
export function sendEvents(response: ServerResponse, events: Record<string, unknown>[]): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of events) {
    if (typeof event.type === 'string') response.write(`event: ${event.type}\n`);
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/** Real models split their text anywhere, mid-word too. */
export function halves(text: string): string[] {
  const characters = Array.from(text);
  const first = characters.splice(0, characters.length >> 1);
  return [first.join(''), characters.join('')].filter(Boolean);
}

export function newId(prefix: string): string {
  return `${prefix}_${crypto.randomUUID().replaceAll('-', '')}`;
}
