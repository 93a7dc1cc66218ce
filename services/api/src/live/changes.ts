// The changes of all tasks, read once for all who listen. With nobody listening it does nothing.
import type { Backend, Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import { getRevisionsSince, getRows, listDeletionsSince } from '@debrief/shared/store';
import { type ChangeEvent, publicRow } from '@debrief/shared/task';
import { frame } from '../http/sse.ts';
import { logFailure } from '../log-failure.ts';

const POLL_MS = 2000;
/** A change is stamped by its writer's clock, and before it is saved, so polls look back this far. */
const OVERLAP_MS = 20_000;
const PAGE = 100;
const DELETED = Number.POSITIVE_INFINITY;

export interface ChangeFeed extends Service {
  subscribe(listener: (frames: Buffer) => void, signal: AbortSignal): void;
  taskChanged(id: string): void;
}

export function startChangeFeed({ store, log }: Backend, publicUrl: string): ChangeFeed {
  const listeners = new Set<(frames: Buffer) => void>();
  const toRead = new Set<string>();
  /** The revision last sent of each task, kept while a poll could find it again. */
  const sent = new Map<string, { rev: number; at: number }>();
  let since = 0;

  async function poll(): Promise<void> {
    if (listeners.size === 0) return sent.clear();
    const startedAt = Date.now();
    const [revisions, deletions] = await Promise.all([
      getRevisionsSince(store, new Date(since)),
      listDeletionsSince(store, new Date(since)),
    ]);
    for (const id of deletions) revisions.set(id, DELETED);
    for (const [id, rev] of revisions) if (isUnsent(id, rev)) toRead.add(id);
    for (const [id, { at }] of sent) if (at < since && !revisions.has(id)) sent.delete(id);
    since = Math.max(since, startedAt - OVERLAP_MS);
    sending.nudge();
  }

  async function send(): Promise<void> {
    const ids = [...toRead];
    toRead.clear();
    for (let from = 0; from < ids.length; from += PAGE) {
      const events = await readChanges(ids.slice(from, from + PAGE));
      const frames = Buffer.from(events.map(frame).join(''));
      for (const listener of listeners) listener(frames);
    }
  }

  async function readChanges(ids: string[]): Promise<ChangeEvent[]> {
    const rows = new Map((await getRows(store, ids)).map((row) => [row.id, row]));
    return ids.flatMap((id): ChangeEvent[] => {
      const row = rows.get(id);
      const rev = row?.rev ?? DELETED;
      if (!isUnsent(id, rev)) return [];
      sent.set(id, { rev, at: Date.now() });
      return [
        row
          ? { event: 'task', data: publicRow(row, publicUrl) }
          : { event: 'deleted', data: { id } },
      ];
    });
  }

  function isUnsent(id: string, rev: number): boolean {
    return rev > (sent.get(id)?.rev ?? 0);
  }

  const onError = logFailure(log, 'the feed of changes');
  const sending = every(POLL_MS, send, onError);
  const polling = every(POLL_MS, poll, onError);
  return {
    subscribe(listener, signal) {
      if (signal.aborted) return;
      if (listeners.size === 0) since = Date.now();
      listeners.add(listener);
      signal.addEventListener('abort', () => listeners.delete(listener));
    },
    taskChanged(id) {
      if (listeners.size === 0) return;
      toRead.add(id);
      sending.nudge();
    },
    async stop() {
      await Promise.all([polling.stop(), sending.stop()]);
    },
  };
}
