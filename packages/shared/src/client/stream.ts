// EventSource libraries read as fast as the server sends, so replaying a gigabyte of output to a
// slow caller would fill its memory. Web streams make the server wait, and p-retry reconnects.
import { type EventSourceMessage, EventSourceParserStream } from 'eventsource-parser/stream';
import pRetry, { AbortError } from 'p-retry';
import { ApiError, type Transport, unexpectedReply } from './transport.ts';

const RECONNECT_MS = 1000;
/** The API sends a comment every 15 s, so a longer silence means a dead connection. */
const SILENCE_MS = 45_000;

/** A proxy's timeout and rate limit are worth a retry. Any other status below 500 is final. */
const PASSING = [408, 429];

export interface StreamOptions {
  /** Ends the stream. */
  signal?: AbortSignal;
  lastEventId?: string;
  /** Called each time the connection opens or is lost. */
  onConnection?: (connected: boolean) => void;
}

/** Follows server-sent events through lost connections. Only a refusal ends it in an error. */
export async function* streamEvents<Event>(
  transport: Transport,
  path: string,
  { signal, lastEventId, onConnection }: StreamOptions = {},
): AsyncGenerator<Event> {
  if (signal?.aborted) return;
  const { readable, writable } = new TransformStream<Event, Event>();
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const ended = new AbortController();
  let position = lastEventId;

  async function connect(): Promise<never> {
    const connection = abortWhenSilent(ended.signal);
    try {
      const headers = { accept: 'text/event-stream', 'last-event-id': position };
      const response = await transport.send('GET', path, { headers, signal: connection.signal });
      // A proxy's sign-in page, say. Asking again would only fetch it again.
      if (!response.headers.get('content-type')?.startsWith('text/event-stream')) {
        throw new ApiError(unexpectedReply(response));
      }
      onConnection?.(true);
      const write = ({ event, id, data }: EventSourceMessage): Promise<void> => {
        connection.heard();
        position = id ?? position;
        return writer.write({
          event,
          ...(id && { id }),
          data: JSON.parse(data) as unknown,
        } as Event);
      };
      await response.body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream({ onComment: connection.heard }))
        .pipeTo(new WritableStream({ write }));
    } catch (error) {
      if (isRefusal(error)) throw new AbortError(error);
    } finally {
      connection.close();
    }
    if (!ended.signal.aborted) onConnection?.(false);
    throw new Error('The connection was lost.');
  }

  const end = (): void => {
    ended.abort();
    // It rejects after a refusal, which the caller has already been given.
    reader.cancel().catch(() => {});
  };
  signal?.addEventListener('abort', end);
  const retries = { retries: Infinity, factor: 1, minTimeout: RECONNECT_MS, signal: ended.signal };
  pRetry(connect, retries).catch((error: unknown) => writer.abort(error));
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    signal?.removeEventListener('abort', end);
    end();
  }
}

function isRefusal(error: unknown): error is ApiError {
  if (!(error instanceof ApiError)) return false;
  const { status, code } = error.problem;
  // Debrief's own 429 follows wrong tokens, and more tries would not make the token right.
  return status < 500 && (!PASSING.includes(status) || code === 'too_many_failures');
}

/** A signal that aborts with `parent`, on `close`, or when `heard` is not called for too long. */
function abortWhenSilent(parent: AbortSignal): {
  signal: AbortSignal;
  heard: () => void;
  close: () => void;
} {
  const controller = new AbortController();
  const close = (): void => {
    clearTimeout(timer);
    parent.removeEventListener('abort', close);
    controller.abort();
  };
  let timer = setTimeout(close, SILENCE_MS);
  const heard = (): void => {
    clearTimeout(timer);
    if (!controller.signal.aborted) timer = setTimeout(close, SILENCE_MS);
  };
  parent.addEventListener('abort', close);
  return { signal: controller.signal, heard, close };
}
