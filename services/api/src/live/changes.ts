// The changes of all tasks, read once for all who listen. With nobody listening it does nothing.
import { inScope, type Scope } from '@debrief/shared/project';
import type { Backend, Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import {
  getProjectsOfDeleted,
  getRevisionsSince,
  getRows,
  listDeletionsSince,
  pageInState,
} from '@debrief/shared/store';
import { type ChangeEvent, publicRow } from '@debrief/shared/task';
import { frame } from '../http/sse.ts';
import { logFailure } from '../log-failure.ts';
import type { Scheduler } from '../scheduling/scheduler.ts';

const POLL_MS = 2000;
/** A change is stamped before it is saved, so polls look back this far. */
const OVERLAP_MS = 20_000;
const PAGE = 100;
const DELETED = Number.POSITIVE_INFINITY;

type Listener = (frames: Buffer) => void;

interface Change {
  project?: string;
  frame: Buffer;
}

export interface ChangeFeed extends Service {
  subscribe(scope: Scope, listener: Listener, signal: AbortSignal): void;
  taskChanged(id: string): void;
}

export function startChangeFeed(
  { store, log }: Backend,
  scheduler: Scheduler,
  publicUrl: string,
): ChangeFeed {
  const listeners = new Map<Listener, Scope>();
  const toRead = new Set<string>();
  /** The revision last sent of each task, kept while a poll could find it again. */
  const sent = new Map<string, { rev: number; at: number }>();
  let since = 0;
  let lastOutage = '';

  async function poll(): Promise<void> {
    if (listeners.size === 0) return sent.clear();
    const startedAt = store.now().getTime();
    const [revisions, deletions] = await Promise.all([
      getRevisionsSince(store, new Date(since)),
      listDeletionsSince(store, new Date(since)),
    ]);
    for (const id of deletions) revisions.set(id, DELETED);
    for (const [id, rev] of revisions) if (isUnsent(id, rev)) toRead.add(id);
    for (const [id, { at }] of sent) if (at < since && !revisions.has(id)) sent.delete(id);
    since = Math.max(since, startedAt - OVERLAP_MS);
    await repeatIfOutageChanged();
    sending.nudge();
  }

  /** An outage of Redis changes why tasks wait, but none of their revisions. */
  async function repeatIfOutageChanged(): Promise<void> {
    const outage = await scheduler.outage();
    if (outage === lastOutage) return;
    for (const state of ['queued', 'summarizing'] as const) {
      for await (const page of pageInState(store, state)) {
        for (const { id } of page) {
          sent.delete(id);
          toRead.add(id);
        }
      }
    }
    lastOutage = outage;
  }

  async function send(): Promise<void> {
    const ids = [...toRead];
    toRead.clear();
    for (let from = 0; from < ids.length; from += PAGE) {
      const changes = await readChanges(ids.slice(from, from + PAGE));
      for (const [listener, scope] of listeners) {
        for (const change of changes) if (inScope(scope, change.project)) listener(change.frame);
      }
    }
  }

  async function readChanges(ids: string[]): Promise<Change[]> {
    const explained = (await getRows(store, ids)).map((row) => scheduler.explain(row));
    const rows = new Map((await Promise.all(explained)).map((row) => [row.id, row]));
    const gone = ids.filter((id) => !rows.has(id));
    const projectsOfGone = gone.length > 0 ? await getProjectsOfDeleted(store, gone) : undefined;
    return ids.flatMap((id): Change[] => {
      const row = rows.get(id);
      const rev = row?.rev ?? DELETED;
      if (!isUnsent(id, rev)) return [];
      sent.set(id, { rev, at: store.now().getTime() });
      const event: ChangeEvent = row
        ? { event: 'task', data: publicRow(row, publicUrl) }
        : { event: 'deleted', data: { id } };
      const project = row ? row.project : projectsOfGone?.get(id);
      return [{ project, frame: Buffer.from(frame(event)) }];
    });
  }

  function isUnsent(id: string, rev: number): boolean {
    return rev > (sent.get(id)?.rev ?? 0);
  }

  const onError = logFailure(log, 'the feed of changes');
  const sending = every(POLL_MS, send, onError);
  const polling = every(POLL_MS, poll, onError);
  return {
    subscribe(scope, listener, signal) {
      if (signal.aborted) return;
      if (listeners.size === 0) since = store.now().getTime();
      listeners.set(listener, scope);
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
