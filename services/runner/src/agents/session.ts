import { existsSync } from 'node:fs';
import { messageOf } from '@debrief/shared/util';
import {
  type Asked,
  byteLength,
  type Ending,
  LIMITS,
  type SavedConversation,
  type Usage,
} from '@debrief/shared/task';
import { createReader, type Reader, type Reading } from '@debrief/transcript';
import type { Checkpointer, ConversationSource } from '../checkpoint/checkpointer.ts';
import { maskValue } from '../output/mask.ts';
import type { OutputWriter } from '../output/writer.ts';
import type { Commands } from '../run/commands.ts';
import { Halt } from '../run/halt.ts';
import type { AgentAdapter, Launch, Turn } from './adapter.ts';
import type { AgentClock } from './clock.ts';
import { decideEnding, latestTotals, ownShare } from './ending.ts';

export interface AgentResult {
  ending: Ending;
  exitCode: number;
  reading: Reading;
  usage: Usage;
}

/** One execution of the agent's process, and the conversation that it holds. */
export class AgentSession implements ConversationSource {
  readonly #type: string;
  readonly #turn: Turn;
  readonly #launch: Launch;
  readonly #reader: Reader;
  /** The conversation as the task's last run left it. */
  readonly #earlier: SavedConversation | undefined;
  #result: AgentResult | undefined;

  static async prepare(
    adapter: AgentAdapter,
    turn: Turn,
    earlier?: SavedConversation,
  ): Promise<AgentSession> {
    return new AgentSession(adapter, turn, await adapter.prepare(turn), earlier);
  }

  private constructor(
    adapter: AgentAdapter,
    turn: Turn,
    launch: Launch,
    earlier?: SavedConversation,
  ) {
    this.#type = adapter.type;
    this.#turn = turn;
    this.#launch = launch;
    this.#reader = createReader(adapter.format);
    this.#earlier = earlier;
  }

  /** The end of the agent's last message, once it has run. */
  get lastMessage(): string {
    return this.#result?.reading.last_message ?? '';
  }

  /** Stops `clock` as soon as the process has ended. */
  async execute(commands: Commands, output: OutputWriter, clock: AgentClock): Promise<AgentResult> {
    const { code, stderr, halted } = await this.#run(commands, clock);
    const { settled } = this.#reader;
    const reading = await this.#withTotals(this.#reader.finish(), settled);
    const ending = decideEnding({
      code,
      stderr,
      settled,
      reading,
      lingered: clock.lingered.aborted,
      halted: halted?.ending,
      question: await this.#findQuestion(reading, commands.secrets, output),
      status: this.#launch.statusOf?.(code),
      resumed: this.#turn.resume !== undefined,
    });
    const usage = ownShare(reading, this.#totalsBefore(reading.session_id));
    this.#result = { ending, exitCode: code, reading, usage };
    return this.#result;
  }

  async saveConversation(checkpointer: Checkpointer): Promise<SavedConversation | undefined> {
    const { ending, reading } = this.#result ?? {};
    if (ending?.outcome === 'failed' && ending.reason === 'session_missing') return undefined;

    const live = await this.#launch.findConversation?.(this.#reader.sessionId);
    const file = live && (await checkpointer.uploadConversation(live));
    const sessionId = this.#launch.findConversation
      ? file && live?.sessionId
      : this.#reader.sessionId;
    if (!sessionId) {
      const last = checkpointer.current.conversation;
      return last?.agent === this.#type ? last : undefined;
    }
    const totals = latestTotals(reading?.usage, this.#totalsBefore(sessionId));
    return { agent: this.#type, session_id: sessionId, file, totals };
  }

  async cleanUp(): Promise<void> {
    await this.#launch.cleanUp?.(this.#reader.sessionId);
  }

  /** What an interrupted run used is only in its conversation, and would be charged to the next. */
  async #withTotals(reading: Reading, settled: boolean): Promise<Reading> {
    if (settled && reading.usage.tokens) return reading;
    const usage = await this.#launch.findTotals?.(reading.session_id);
    return usage ? { ...reading, usage, running_totals: ['cost_usd', 'tokens'] } : reading;
  }

  async #findQuestion(
    { session_id }: Reading,
    secrets: string[],
    output: OutputWriter,
  ): Promise<Asked | undefined> {
    const found = await this.#launch.findQuestion?.(session_id);
    const asked = found && maskValue(found, secrets);
    const text = asked?.items.map(({ question }) => `${question}\n`).join('') ?? '';
    // The task keeps only the start of so long a question, so the log gets all of it.
    if (byteLength(text) > LIMITS.message) await output.write('stderr', Buffer.from(text));
    return asked;
  }

  async #run(commands: Commands, clock: AgentClock): ReturnType<Commands['run']> {
    const { argv, stdin, env } = this.#launch;
    try {
      return await commands.run({
        phase: 'agent',
        argv,
        stdin,
        env: { ...this.#turn.env, ...env },
        signal: clock.lingered,
        onOutput: (stream, bytes) => {
          if (stream === 'stdout') this.#reader.push(bytes);
          clock.heard(this.#reader.settled);
        },
      });
    } catch (error) {
      if (error instanceof Halt || !existsSync(this.#turn.workspace)) throw error;
      throw new Halt(
        'failed',
        'agent_error',
        `Cannot start ${argv[0]} (${messageOf(error)}). Install it on the runner, or correct its command.`,
      );
    } finally {
      clock.stop();
    }
  }

  /** What the same session had used before this run. */
  #totalsBefore(sessionId: string | undefined): Usage | undefined {
    const saved = this.#earlier;
    return this.#turn.resume || (sessionId && saved?.session_id === sessionId)
      ? saved?.totals
      : undefined;
  }
}
