// One tiny task for `debrief doctor --live`: the agent asks, is answered, and finishes. It goes
// through the same adapter as a run does, but needs no server.
import { copyFile, mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { type Ending, type Interaction, questionText } from '@debrief/shared/task';
import { createReader, type Reading } from '@debrief/transcript';
import { execa } from 'execa';
import { maskValue, secretsIn } from '../output/mask.ts';
import type { AgentAdapter, ConversationFile } from './adapter.ts';
import { decideEnding, ownShare } from './ending.ts';

export const TRIAL_BUDGET_USD = 1;
export const TURN_LIMIT_SECONDS = 180;

const INSTRUCTIONS =
  'This is a test of the connection. Ask the user one question, "Which word?", with the options "alpha" and "beta". Once you have the answer, repeat it in your summary and finish. Read no files, and run no commands.';

export interface Trial {
  asked: boolean;
  resumed: boolean;
  outcome: boolean;
  summary: boolean;
  cost_usd?: number;
  /** Why a turn failed, which ends the trial. */
  error?: string;
}

interface Taken {
  ending: Ending;
  reading: Reading;
  conversation?: ConversationFile;
  /** The CLI went on with the conversation that it was given. */
  resumed: boolean;
}

export async function tryAgent(adapter: AgentAdapter, env: Env): Promise<Trial> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'debrief-trial-')));
  try {
    const first = await takeTurn(adapter, env, join(folder, '1'), []);
    const failed = 'error' in first.ending;
    const second = failed
      ? first
      : await takeTurn(adapter, env, join(folder, '2'), replyTo(first.ending), first);
    const { ending, reading } = second;
    const costs = [first.reading.usage, failed ? {} : ownShare(reading, first.reading.usage)];
    return {
      asked: first.ending.outcome === 'question',
      resumed: !('error' in ending) && second.resumed,
      outcome: reading.declared !== undefined,
      summary: reading.summary !== undefined,
      cost_usd: costs.reduce((sum, { cost_usd = 0 }) => sum + cost_usd, 0) || undefined,
      ...('error' in ending && {
        error: maskValue(`${ending.reason}: ${ending.error}`, secretsIn(env)),
      }),
    };
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** An agent that did not ask gets a follow-up, so that resuming is still tried. */
function replyTo(ending: Ending): Interaction[] {
  const timestamp = new Date().toISOString();
  if (ending.outcome !== 'question')
    return [{ type: 'follow_up', content: 'The word is beta.', timestamp }];
  const tool_use_id = ending.question.id;
  return [
    { type: 'question', content: questionText(ending.question), timestamp, tool_use_id },
    { type: 'answer', content: 'beta', timestamp, tool_use_id },
  ];
}

/** Each turn has a folder of its own, as each run does. */
async function takeTurn(
  adapter: AgentAdapter,
  own: Env,
  folder: string,
  interactions: Interaction[],
  earlier?: Taken,
): Promise<Taken> {
  const [workspace, scratch] = [join(folder, 'work'), join(folder, 'agent')];
  for (const path of [workspace, scratch]) await mkdir(path, { recursive: true });
  const env = agentEnvironment(own, adapter.envPrefixes);
  const resume = earlier?.conversation;
  const launch = await adapter.prepare({
    workspace,
    scratch,
    env,
    options: { max_budget_usd: TRIAL_BUDGET_USD - (earlier?.reading.usage.cost_usd ?? 0) },
    assignment: { instructions: INSTRUCTIONS, interactions, continuing: false },
    resume,
  });

  // Codex's adapter restores a conversation under a new id.
  const given = resume && ((await launch.findConversation?.(undefined)) ?? resume);

  // Not through a `Host`, which detaches its processes: Ctrl-C in the terminal must end this one.
  const [program, ...args] = launch.argv;
  const {
    exitCode: code = 1,
    stdout,
    stderr,
    timedOut,
  } = await execa(program, args, {
    cwd: workspace,
    env: { ...env, ...launch.env },
    extendEnv: false,
    input: launch.stdin,
    timeout: TURN_LIMIT_SECONDS * 1000,
    reject: false,
  });
  const reader = createReader(adapter.format);
  reader.push(Buffer.from(`${stdout}\n`));
  const { settled } = reader;
  const reading = reader.finish();
  try {
    const error = `It gave no result in ${TURN_LIMIT_SECONDS} s.`;
    const ending = decideEnding({
      code,
      stderr,
      settled,
      reading,
      lingered: false,
      halted: timedOut ? { outcome: 'failed', reason: 'timeout', error } : undefined,
      question: await launch.findQuestion?.(reading.session_id),
      status: launch.statusOf?.(code),
      resumed: resume !== undefined,
    });
    const live = await launch.findConversation?.(reading.session_id);
    const path = join(folder, 'conversation.jsonl');
    if (live) await copyFile(live.path, path);
    const resumed = given !== undefined && reading.session_id === given.sessionId;
    return { ending, reading, resumed, conversation: live && { sessionId: live.sessionId, path } };
  } finally {
    await launch.cleanUp?.(reading.session_id);
  }
}
