import { existsSync } from 'node:fs';
import { messageOf } from '@debrief/shared/errors';
import type { OutputStream } from '@debrief/shared/store/output';
import type { Ending } from '@debrief/shared/task/ending';
import type { Checkpoint, SavedConversation } from '@debrief/shared/task/record';
import type { Reading, Usage } from '@debrief/shared/transcript/events';
import { createReader, type Reader } from '@debrief/shared/transcript/read';
import type { Launch, Turn } from './agents/adapter.ts';
import type { RunContext } from './context.ts';
import { Halt } from './halt.ts';
import { maskValue } from './mask.ts';
import { decideEnding, latestTotals, ownShare } from './outcome.ts';
import { markOf } from './processes/mark.ts';
import { type Exit, supervise } from './processes/supervise.ts';

/** How long an agent may stay alive after its final result. */
const LINGER_MS = 10_000;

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
    const { lease, secrets } = this.#context;
    const { code, stderr, lingered } = await this.#supervise();
    const halted = lease.halted?.ending;
    const reading = this.#reader.finish();
    const asked = await this.#launch.findQuestion?.(reading.session_id);
    const question = asked && maskValue(asked, secrets);
    const resumed = this.#turn.resume !== undefined;
    const status = this.#launch.statusOf?.(code);
    const ending = decideEnding({
      reading,
      code,
      status,
      stderr,
      question,
      halted,
      lingered,
      resumed,
    });
    const usage = ownShare(reading, this.#totalsBefore(reading.session_id));
    this.#result = { ending, exitCode: code, reading, usage };
    return this.#result;
  }

  async checkpoint(): Promise<Checkpoint> {
    const conversation = await this.#saveConversation();
    const workspace = await this.#context.checkpointer.saveWorkspace(
      conversation?.file?.bytes ?? 0,
    );
    return { workspace, conversation };
  }

  async cleanUp(): Promise<void> {
    await this.#launch.cleanUp?.(this.#reader.sessionId);
  }

  async #supervise(): Promise<Exit & { lingered: boolean }> {
    const { runner, run, workspace, lease, output, secrets } = this.#context;
    const { argv, stdin, env } = this.#launch;
    const stallSeconds = runner.settings.DEBRIEF_STALL_SECONDS;
    const lingering = new AbortController();
    let linger: NodeJS.Timeout | undefined;
    const stall = setTimeout(() => {
      lease.halt(
        new Halt(
          'failed',
          'stalled',
          `The agent printed nothing for ${stallSeconds} seconds. If its work is that quiet, raise DEBRIEF_STALL_SECONDS.`,
        ),
      );
    }, stallSeconds * 1000);

    const onOutput = (stream: OutputStream, bytes: Buffer): Promise<void> | undefined => {
      if (stream === 'stdout') this.#reader.push(bytes);
      if (this.#reader.settled) {
        // Silence after the final result is no stall.
        linger ??= setTimeout(() => lingering.abort(), Math.min(LINGER_MS, stallSeconds * 900));
      } else {
        clearTimeout(linger);
        linger = undefined;
      }
      stall.refresh();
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
        signal: AbortSignal.any([lease.signal, lingering.signal]),
        onOutput,
      });
      return { ...exit, lingered: lingering.signal.aborted };
    } catch (error) {
      if (error instanceof Halt || !existsSync(workspace.path)) throw error;
      throw new Halt(
        'failed',
        'agent_error',
        `Cannot start ${argv[0]} (${messageOf(error)}). Install it on the runner, or correct its command.`,
      );
    } finally {
      clearTimeout(stall);
      clearTimeout(linger);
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
