import type { ChangeEvent, TaskStreamEvent } from '../task/replies.ts';
import { type StreamOptions, streamEvents } from './stream.ts';
import { type Transport, taskPath } from './transport.ts';

export interface EventMethods {
  /** Replays every run, then follows. It reconnects by itself, with no gap or repeat. */
  taskEvents(id: string, options?: StreamOptions): AsyncGenerator<TaskStreamEvent>;
  /** Changes made while disconnected are not replayed: reload in `onConnection`. */
  changes(options?: StreamOptions): AsyncGenerator<ChangeEvent>;
}

export function eventMethods(transport: Transport): EventMethods {
  return {
    taskEvents: (id, options) => streamEvents(transport, taskPath(id, '/events'), options),
    changes: (options) => streamEvents(transport, '/api/events', options),
  };
}
