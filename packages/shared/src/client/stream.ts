import { EventSourceParserStream } from 'eventsource-parser/stream';
import { ApiError, type Transport } from './transport.ts';

const RECONNECT_MS = 1000;
/** The API sends a comment every 15 s, so a longer silence means a dead connection. */
const SILENCE_MS = 45_000;

export interface StreamOptions {
  /** Ends the stream. */
  signal?: AbortSignal;
  lastEventId?: string;
  /** Called each time the connection opens or is lost. */
  onConnection?: (connected: boolean) => void;
}

/** Follows server-sent events through lost connections. Only a refusal (4xx) ends it in an error. */
export async function* streamEvents<Event>(
  transport: Transport,
  path: string,
  { signal, lastEventId, onConnection }: StreamOptions = {},
): AsyncGenerator<Event> {
  let position = lastEventId;
  while (!signal?.aborted) {
    const connection = new AbortController();
    const hangUp = (): void => connection.abort();
    signal?.addEventListener('abort', hangUp);
    let silence = setTimeout(hangUp, SILENCE_MS);
    const heard = (): void => {
      clearTimeout(silence);
      silence = setTimeout(hangUp, SILENCE_MS);
    };
    try {
      const headers = { accept: 'text/event-stream', 'last-event-id': position };
      const { body } = await transport.send('GET', path, { headers, signal: connection.signal });
      onConnection?.(true);
      const reader = body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream({ onComment: heard }))
        .getReader();
      for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
        const { event, id, data } = next.value;
        heard();
        position = id ?? position;
        yield { event, ...(id && { id }), data: JSON.parse(data) as unknown } as Event;
      }
    } catch (error) {
      if (error instanceof ApiError && error.problem.status < 500) throw error;
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener('abort', hangUp);
      hangUp();
    }
    if (signal?.aborted) return;
    onConnection?.(false);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
