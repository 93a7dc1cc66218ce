// The latest chunks of one task as frames, so that its followers share one read and one decoding.
import type { Store } from '@debrief/shared/store';
import type { RunRecord } from '@debrief/shared/task';
import { Playback } from './playback.ts';

const MAX_BYTES = 4 * 1024 * 1024;
const MAX_CHUNKS = 128;

export interface Played {
  /** Absent if the chunk is not stored yet. */
  frames?: Buffer;
  /** Stands at the next chunk, so the first follower to want that need not decode from earlier. */
  playback: Playback;
}

export interface Wanted {
  run: RunRecord;
  chunk: number;
  /** "Not stored yet" is believed only from a read that began after this. */
  asOf: number;
  playback?: Playback;
}

interface Entry {
  played: Promise<Played>;
  startedAt: number;
  bytes: number;
}

export class RecentChunks {
  readonly #store: Store;
  readonly #task: string;
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();

  constructor(store: Store, task: string) {
    this.#store = store;
    this.#task = task;
  }

  async play(wanted: Wanted): Promise<Played> {
    const { run, chunk } = wanted;
    // A follower that has not yet seen the run end would take its end for a chunk still to come.
    const key = `${run.number}-${chunk === run.chunks ? 'end' : chunk}`;
    let { playback } = wanted;
    for (;;) {
      const entry = this.#entries.get(key) ?? this.#start(key, { ...wanted, playback });
      const played = await entry.played.catch((error: unknown) => {
        this.#forget(key, entry);
        throw error;
      });
      if (played.frames || entry.startedAt >= wanted.asOf) return played;
      this.#forget(key, entry);
      playback = played.playback;
    }
  }

  #start(key: string, { run, chunk, playback: held }: Wanted): Entry {
    const playback = held?.isAt(chunk) ? held : new Playback(this.#store, this.#task, chunk);
    const entry: Entry = {
      startedAt: performance.now(),
      bytes: 0,
      played: playback.step(run, chunk).then((frames) => {
        entry.bytes = frames?.length ?? 0;
        return { frames, playback };
      }),
    };
    this.#makeRoom();
    this.#entries.set(key, entry);
    return entry;
  }

  #makeRoom(): void {
    let bytes = [...this.#entries.values()].reduce((sum, entry) => sum + entry.bytes, 0);
    for (const [key, entry] of this.#entries) {
      if (bytes <= MAX_BYTES && this.#entries.size < MAX_CHUNKS) return;
      this.#entries.delete(key);
      bytes -= entry.bytes;
    }
  }

  #forget(key: string, entry: Entry): void {
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
  }
}
