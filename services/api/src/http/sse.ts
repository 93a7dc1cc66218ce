import { once } from 'node:events';
import type { Response } from 'express';
import { noteUnread } from './stalled.ts';

/** Well inside the minute after which a default nginx drops a silent connection. */
const HEARTBEAT_MS = 15_000;

export interface EventStream {
  /** False if the client is behind. */
  push(frames: Buffer): boolean;
  /** Resolves once the client can take more. */
  send(frames: Buffer): Promise<void>;
}

/** JSON holds no raw line break, so the data is always one line. */
export function frame({ event, id, data }: { event: string; id?: string; data: unknown }): string {
  return `event: ${event}\n${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}

export function skipFrames(frames: Buffer, count: number): Buffer {
  let offset = 0;
  for (let skipped = 0; skipped < count && offset < frames.length; skipped += 1) {
    offset = frames.indexOf('\n\n', offset) + 2;
  }
  return frames.subarray(offset);
}

export function openEventStream(res: Response, signal: AbortSignal): EventStream {
  res.set({
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-store, no-transform',
    // nginx would otherwise hold events back until its buffer is full.
    'x-accel-buffering': 'no',
  });
  res.write(': connected\n\n');
  // Node sends the headers of a HEAD reply only when it ends.
  if (res.req.method === 'HEAD') res.end();

  const isOpen = (): boolean => !signal.aborted && !res.writableEnded;
  const heartbeat = setInterval(() => {
    if (!isOpen()) clearInterval(heartbeat);
    else if (!res.writableNeedDrain) res.write(': still here\n\n');
  }, HEARTBEAT_MS).unref();

  const push = (frames: Buffer): boolean => frames.length === 0 || !isOpen() || res.write(frames);
  return {
    push,
    async send(frames) {
      if (push(frames)) return;
      const markRead = noteUnread(res, frames);
      // It rejects when the client has gone, which the caller learns from the signal.
      await once(res, 'drain', { signal }).catch(() => {});
      markRead();
    },
  };
}
