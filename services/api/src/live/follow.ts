// Replays a task's runs, then follows it. Nothing is read until the client is ready for it.
import { getRun, type Store } from '@debrief/shared/store';
import { publicTask, type RunRecord, type TaskRecord } from '@debrief/shared/task';
import { frame, skipFrames } from '../http/sse.ts';
import type { Playback } from './playback.ts';
import type { Position } from './position.ts';
import { RecentChunks } from './recent.ts';
import type { View, Watcher } from './watcher.ts';

/** Yields SSE frames until the task is deleted or the signal aborts. */
export type Follower = (id: string, from: Position, signal: AbortSignal) => AsyncGenerator<Buffer>;

interface Place extends Position {
  playback?: Playback;
}

export function createFollower(store: Store, watcher: Watcher, publicUrl: string): Follower {
  const followed = new Map<string, { size: number; recent: RecentChunks }>();
  const snapshots = new WeakMap<TaskRecord, Buffer>();

  function snapshotOf(task: TaskRecord): Buffer {
    const snapshot =
      snapshots.get(task) ??
      Buffer.from(frame({ event: 'task', data: publicTask(task, publicUrl) }));
    snapshots.set(task, snapshot);
    return snapshot;
  }

  return async function* follow(id, from, signal) {
    const followers = followed.get(id) ?? { size: 0, recent: new RecentChunks(store, id) };
    followed.set(id, followers);
    followers.size += 1;
    try {
      const place: Place = { ...from };
      let rev = 0;
      for await (const view of watcher.watch(id, signal)) {
        // The output goes first, so that a client which stops at a finished task has seen it all.
        for await (const frames of playRuns(store, followers.recent, view, place)) {
          if (signal.aborted) return;
          yield frames;
        }
        if (view.task.rev > rev) yield snapshotOf(view.task);
        rev = Math.max(rev, view.task.rev);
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
