import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { Semaphore } from 'async-mutex';
import { execa } from 'execa';
import { z } from 'zod';
import { findJsonObjects } from '../json.ts';
import {
  type Connection,
  MAX_OUTPUT_TOKENS,
  type ModelReply,
  type Send,
  TIME_LIMIT_MS,
} from './model.ts';

const DEFAULT_MODEL = 'haiku';
/** Each takes about 150 MB. */
const MAX_PROCESSES = 4;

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
  const slots = new Semaphore(MAX_PROCESSES);

  return ({ system, prompt }, signal) =>
    slots.runExclusive(async () => {
      signal.throwIfAborted();
      // An empty folder, so that no project's instructions are loaded.
      const cwd = await mkdtemp(join(tmpdir(), 'debrief-verdict-'));
      const exit = await execa('claude', [...flags, '--system-prompt', system], {
        cwd,
        env,
        extendEnv: false,
        input: withoutFileMentions(prompt),
        cancelSignal: signal,
        killSignal: 'SIGKILL',
        reject: false,
      });
      await rm(cwd, { recursive: true, force: true });
      if (exit.code === 'ENOENT')
        throw new Error('`claude` is not on the PATH. Install Claude Code.');
      return readResult(exit.stdout, exit.stderr);
    });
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
    MAX_THINKING_TOKENS: '0',
  };
}

/** Even with no tools, the CLI attaches the file that `@path` in a prompt names. */
function withoutFileMentions(prompt: string): string {
  return prompt.replace(/(?<!\w)@/g, '＠');
}

function readResult(stdout: string, stderr: string): ModelReply {
  const last = resultSchema.safeParse(findJsonObjects(stdout).at(-1)).data;
  if (!last || last.is_error) throw new Error(`claude failed: ${last?.result ?? stderr.trim()}`);
  const { result, usage } = last;
  return {
    text: result,
    tokens: usage && { input: usage.input_tokens, output: usage.output_tokens },
  };
}
