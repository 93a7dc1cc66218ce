import { existsSync } from 'node:fs';
import { messageOf } from '@debrief/shared/util';
import type { OutputStream } from '@debrief/shared/store';
import {
  type Asked,
  byteLength,
  type Checkpoint,
  type Ending,
  LIMITS,
  type SavedConversation,
  type Usage,
} from '@debrief/shared/task';
import { createReader, type Reader, type Reading } from '@debrief/transcript';
import { startAgentClock } from './clock.ts';
import type { Launch, Turn } from './adapter.ts';
import type { RunContext } from '../run/context.ts';
import { Halt } from '../run/halt.ts';
import { maskValue } from '../output/mask.ts';
import { decideEnding, latestTotals, ownShare } from './ending.ts';
import { markOf } from '../processes/mark.ts';
import { type Exit, supervise } from '../processes/supervise.ts';

export interface AgentResult {
  ending: Ending;
  exitCode: number;
  reading: Reading;
  usage: Usage;
}

/** One execution of the agent's process, and the checkpoint of what it has done so far. */
export class AgentRun {
  readonly #context: RunContext;
  readonly #turn: Turn;
  readonly #launch: Launch;
  readonly #reader: Reader;
  #result: AgentResult | undefined;

  constructor(context: RunContext, turn: Turn, launch: Launch) {
    this.#context = context;
    this.#turn = turn;
    this.#launch = launch;
    this.#reader = createReader(context.adapter.format);
  }

  async execute(): Promise<AgentResult> {
    const { lease } = this.#context;
    const { code, stderr, lingered } = await this.#supervise();
    const exit = {
      code,
      stderr,
      lingered,
      halted: lease.halted?.ending,
      settled: this.#reader.settled,
    };
    const reading = this.#reader.finish();
    const ending = decideEnding({
      ...exit,
      reading,
      question: await this.#findQuestion(reading),
      status: this.#launch.statusOf?.(code),
      resumed: this.#turn.resume !== undefined,
    });
    const usage = ownShare(reading, this.#totalsBefore(reading.session_id));
    this.#result = { ending, exitCode: code, reading, usage };
    return this.#result;
  }

  async checkpoint(signal: AbortSignal): Promise<Checkpoint> {
    const conversation = await this.#saveConversation();
    const bytesUsed = conversation?.file?.bytes ?? 0;
    const workspace = await this.#context.checkpointer.saveWorkspace(bytesUsed, signal);
    return { workspace, conversation };
  }

  async cleanUp(): Promise<void> {
    await this.#launch.cleanUp?.(this.#reader.sessionId);
  }

  async #findQuestion({ session_id }: Reading): Promise<Asked | undefined> {
    const { secrets, output } = this.#context;
    const found = await this.#launch.findQuestion?.(session_id);
    const asked = found && maskValue(found, secrets);
    const text = asked?.items.map(({ question }) => `${question}\n`).join('') ?? '';
    // It will be cut, and stdout may not have shown it.
    if (byteLength(text) > LIMITS.message) await output.write('stderr', Buffer.from(text));
    return asked;
  }

  async #supervise(): Promise<Exit & { lingered: boolean }> {
    const { runner, task, run, workspace, lease, output, secrets } = this.#context;
    const { argv, stdin, env } = this.#launch;
    const clock = startAgentClock(runner.settings.DEBRIEF_STALL_SECONDS, (halt) =>
      lease.halt(halt),
    );
    const onOutput = (stream: OutputStream, bytes: Buffer): Promise<void> | undefined => {
      if (stream === 'stdout') this.#reader.push(bytes);
      clock.heard(this.#reader.settled);
      return output.write(stream, bytes);
    };

    try {
      const exit = await supervise({
        argv,
        stdin,
        cwd: workspace.path,
        env: { ...this.#turn.env, ...env },
        mark: markOf(run.id, 'agent'),
        secrets,
        signal: AbortSignal.any([lease.signal, clock.lingered]),
        checkDeadline: () => lease.checkDeadline(),
        onOutput,
        sharesFolder: task.setup !== undefined,
      });
      return { ...exit, lingered: clock.lingered.aborted };
    } catch (error) {
      if (error instanceof Halt || !existsSync(workspace.path)) throw error;
      throw new Halt(
        'failed',
        'agent_error',
        `Cannot start ${argv[0]} (${messageOf(error)}). Install it on the runner, or correct its command.`,
      );
    } finally {
      clock.stop();
    }
  }

  async #saveConversation(): Promise<SavedConversation | undefined> {
    const { run, checkpointer } = this.#context;
    const { ending, reading } = this.#result ?? {};
    if (ending?.outcome === 'failed' && ending.reason === 'session_missing') return undefined;

    const live = await this.#launch.findConversation?.(this.#reader.sessionId);
    const file = live && (await checkpointer.saveConversation(live));
    const sessionId = this.#launch.findConversation
      ? file && live?.sessionId
      : this.#reader.sessionId;
    if (!sessionId) {
      const last = checkpointer.committed.conversation;
      return last?.agent === run.agent ? last : undefined;
    }
    const totals = latestTotals(reading?.usage, this.#totalsBefore(sessionId));
    return { agent: run.agent, session_id: sessionId, file, totals };
  }

  /** What the same session had used before this run. */
  #totalsBefore(sessionId: string | undefined): Usage | undefined {
    const saved = this.#context.task.checkpoint?.conversation;
    return this.#turn.resume || (sessionId && saved?.session_id === sessionId)
      ? saved?.totals
      : undefined;
  }
}
