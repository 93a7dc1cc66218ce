import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { execa } from 'execa';
import { z } from 'zod';
import { findJson } from '../json.ts';
import {
  type Connection,
  faultOf,
  MAX_OUTPUT_TOKENS,
  MAX_REPLY_BYTES,
  type ModelReply,
  type Send,
  TIME_LIMIT_MS,
} from './model.ts';

const DEFAULT_MODEL = 'haiku';

const LOGIN_PREFIXES = ['ANTHROPIC_', 'CLAUDE_'];

const FLAGS = [
  ['--print', '--output-format', 'json'],
  ['--tools', '', '--strict-mcp-config', '--disable-slash-commands'],
  ['--settings', '{"disableAllHooks":true}'],
  ['--no-session-persistence', '--max-turns', '1'],
].flat();

const resultSchema = z.object({
  type: z.literal('result'),
  is_error: z.boolean(),
  result: z.string().default('no result'),
  stop_reason: z.string().nullish(),
  usage: z
    .object({ input_tokens: z.number(), output_tokens: z.number() })
    .optional()
    .catch(undefined),
});

export function connect(connection: Connection): Send {
  const { name = DEFAULT_MODEL, key } = connection;
  // A login can live in the user's settings. So can a URL, to which Debrief's own key must not go.
  const flags = [...FLAGS, '--model', name, '--setting-sources', key ? '' : 'user'];
  const env = environmentFor(connection);

  return async ({ system, prompt }, signal) => {
    // An empty folder, so that no project's instructions are loaded.
    const cwd = await mkdtemp(join(tmpdir(), 'debrief-verdict-'));
    const exit = await execa('claude', [...flags, '--system-prompt', system], {
      cwd,
      env,
      extendEnv: false,
      input: withoutFileMentions(prompt),
      cancelSignal: signal,
      killSignal: 'SIGKILL',
      maxBuffer: MAX_REPLY_BYTES,
      reject: false,
    });
    await rm(cwd, { recursive: true, force: true });
    if (exit.code === 'ENOENT')
      throw new Error('`claude` is not on the PATH. Install Claude Code.');
    if (exit.isMaxBuffer) throw new Error('The reply of `claude` is too long to be a verdict.');
    return readResult(exit.stdout, exit.stderr);
  };
}

function environmentFor({ env, url, key }: Connection): Env {
  // When DEBRIEF_MODEL_KEY is set, the agents' ANTHROPIC_BASE_URL must not decide where it is sent.
  const inherited = agentEnvironment(
    { ...env, DEBRIEF_PASS_ENV: undefined },
    key ? [] : LOGIN_PREFIXES,
  );
  return {
    ...inherited,
    ...(url && { ANTHROPIC_BASE_URL: url }),
    ...(key && { ANTHROPIC_API_KEY: key }),
    // Ends a call that outlives a killed summarizer.
    API_TIMEOUT_MS: String(TIME_LIMIT_MS),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(MAX_OUTPUT_TOKENS),
    CLAUDE_CODE_MAX_RETRIES: '2',
    // MAX_THINKING_TOKENS works only on older models. A model that always thinks is given low
    // effort.
    MAX_THINKING_TOKENS: '0',
    CLAUDE_CODE_DISABLE_THINKING: '1',
    CLAUDE_CODE_EFFORT_LEVEL: 'low',
  };
}

/** Even with no tools, the CLI attaches the file that `@path` in a prompt names. */
function withoutFileMentions(prompt: string): string {
  return prompt.replace(/(?<!\w)@/g, '＠');
}

function readResult(stdout: string, stderr: string): ModelReply {
  const last = resultSchema.safeParse(findJson(stdout).values.flat().at(-1)).data;
  if (!last || last.is_error) throw new Error(`claude failed: ${last?.result ?? stderr.trim()}`);
  const { result, stop_reason, usage } = last;
  return {
    text: result,
    fault: faultOf(stop_reason),
    tokens: usage && { input: usage.input_tokens, output: usage.output_tokens },
  };
}
