import { type Chunk, type OutputStream, readChunks, type Store } from '@debrief/shared/store';
import type { Activity, RunRecord } from '@debrief/shared/task';
import { type ActivityDecoder, type AgentEvent, createActivityDecoder } from '@debrief/transcript';
import { frame } from '../http/sse.ts';
import { eventId } from './position.ts';

type Decoders = Record<OutputStream, ActivityDecoder>;

/** Turns one run's chunks into SSE frames, in order, from any chunk on. */
export class Playback {
  readonly #store: Store;
  readonly #task: string;
  #decoders?: Decoders;
  #page: Chunk[] = [];
  /** Absent while a step is under way, and after one has failed. */
  #next?: number;

  constructor(store: Store, task: string, from: number) {
    this.#store = store;
    this.#task = task;
    this.#next = from;
  }

  isAt(chunk: number): boolean {
    return this.#next === chunk;
  }

  /**
   * The frames of chunk `number`, or nothing if it is not stored yet. For an ended run, the number
   * after its last chunk gives any final line that had no line end.
   */
  async step(run: RunRecord, number: number): Promise<Buffer | undefined> {
    this.#next = undefined;
    this.#decoders ??= await this.#catchUp(run, number);
    const activity = this.#decoders && (await this.#decode(this.#decoders, run, number));
    this.#next = activity ? number + 1 : number;

    const frames = activity?.map((event, index) =>
      frame({ ...event, id: eventId({ run: run.number, chunk: number, index }) }),
    );
    return frames && Buffer.from(frames.join(''));
  }

  async #decode(
    decoders: Decoders,
    run: RunRecord,
    number: number,
  ): Promise<Activity[] | undefined> {
    const from = (stream: OutputStream, events: AgentEvent[]): Activity[] =>
      events.map((event) => toActivity(run.number, stream, event));
    if (number === run.chunks) {
      return [...from('stdout', decoders.stdout.end()), ...from('stderr', decoders.stderr.end())];
    }
    const chunk = await this.#take(run, number);
    return chunk && from(chunk.stream, decoders[chunk.stream].push(chunk.data));
  }

  /** Decoders that hold the lines which are open at this chunk; nothing if it is out of reach. */
  async #catchUp(run: RunRecord, number: number): Promise<Decoders | undefined> {
    const decoders = {
      stdout: createActivityDecoder(run.format),
      stderr: createActivityDecoder('text'),
    };
    if (number === 0) return decoders;
    const [previous] = await readChunks(
      this.#store,
      this.#task,
      { ...run, chunks: number },
      number - 1,
    );
    if (!previous) return undefined;
    for (let earlier = previous.replay_from; earlier < previous.number; earlier += 1) {
      const chunk = await this.#take(run, earlier);
      if (chunk) decoders[chunk.stream].push(chunk.data);
    }
    decoders[previous.stream].push(previous.data);
    return decoders;
  }

  async #take(run: RunRecord, number: number): Promise<Chunk | undefined> {
    this.#page = this.#page.filter((chunk) => chunk.number >= number);
    if (this.#page[0]?.number !== number) {
      this.#page = await readChunks(this.#store, this.#task, run, number);
    }
    return this.#page[0]?.number === number ? this.#page.shift() : undefined;
  }
}

function toActivity(run: number, stream: OutputStream, event: AgentEvent): Activity {
  if (stream === 'stderr' && event.type === 'text') {
    return { event: 'stderr', data: { run, text: event.text } };
  }
  const { type, ...fields } = event;
  return { event: type, data: { run, ...fields } } as Activity;
}
