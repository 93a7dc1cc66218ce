// Replays a task's runs, then follows it. Nothing is read until the client is ready for it.
import { getRun, type Store } from '@debrief/shared/store';
import { publicTask, type RunRecord, type TaskRecord } from '@debrief/shared/task';
import { frame, skipFrames } from '../http/sse.ts';
import type { Scheduler } from '../scheduling/scheduler.ts';
import type { Playback } from './playback.ts';
import type { Position } from './position.ts';
import { RecentChunks } from './recent.ts';
import type { View, Watcher } from './watcher.ts';

/** Yields SSE frames until the task is deleted or the signal aborts. */
export type Follower = (id: string, from: Position, signal: AbortSignal) => AsyncGenerator<Buffer>;

interface Place extends Position {
  playback?: Playback;
}

interface Snapshot {
  /** Why a task waits can change while its revision does not. */
  version: string;
  frame: Buffer;
}

export function createFollower(
  store: Store,
  watcher: Watcher,
  scheduler: Scheduler,
  publicUrl: string,
): Follower {
  const followed = new Map<string, { size: number; recent: RecentChunks }>();
  const snapshots = new WeakMap<TaskRecord, Snapshot>();

  /** All followers share it, so that 100 of a 3 MB task hold one copy. */
  async function snapshotOf(stored: TaskRecord): Promise<Snapshot> {
    const task = await scheduler.explain(stored);
    const version = JSON.stringify([task.rev, task.state_reason, task.error, task.held_until]);
    const known = snapshots.get(stored);
    if (known?.version === version) return known;
    const data = publicTask(task, publicUrl);
    const snapshot = { version, frame: Buffer.from(frame({ event: 'task', data })) };
    snapshots.set(stored, snapshot);
    return snapshot;
  }

  return async function* follow(id, from, signal) {
    const followers = followed.get(id) ?? { size: 0, recent: new RecentChunks(store, id) };
    followed.set(id, followers);
    followers.size += 1;
    try {
      const place: Place = { ...from };
      let sent = { rev: 0, version: '' };
      for await (const view of watcher.watch(id, signal)) {
        // The output goes first, so that a client which stops at a finished task has seen it all.
        for await (const frames of playRuns(store, followers.recent, view, place)) {
          if (signal.aborted) return;
          yield frames;
        }
        const { rev } = view.task;
        const snapshot = await snapshotOf(view.task);
        if (rev < sent.rev || snapshot.version === sent.version) continue;
        sent = { rev, version: snapshot.version };
        yield snapshot.frame;
      }
    } finally {
      followers.size -= 1;
      if (followers.size === 0) followed.delete(id);
    }
  };
}

/** Moves `place` on through all the output that is stored. */
async function* playRuns(
  store: Store,
  recent: RecentChunks,
  { task, asOf }: View,
  place: Place,
): AsyncGenerator<Buffer> {
  while (place.run <= (task.run?.number ?? 0)) {
    const run = await getRun(store, task, place.run);
    if (run) yield* playRun(recent, run, asOf, place);
    if (run && run.chunks === undefined) return;
    Object.assign(place, { run: place.run + 1, chunk: 0, index: 0, playback: undefined });
  }
}

async function* playRun(
  recent: RecentChunks,
  run: RunRecord,
  asOf: number,
  place: Place,
): AsyncGenerator<Buffer> {
  while (place.chunk <= (run.chunks ?? Number.POSITIVE_INFINITY)) {
    const { chunk, index } = place;
    const { frames, playback } = await recent.play({ run, chunk, asOf, playback: place.playback });
    place.playback = playback;
    if (!frames) return;
    Object.assign(place, { chunk: chunk + 1, index: 0 });
    yield skipFrames(frames, index);
  }
}
