// OpenCode over ACP. Its conversation travels by its own `export` and `import`: in a copy of its
// database, commands would still run in the last runner's workspace.
import { join } from 'node:path';
import type { Usage } from '@debrief/shared/task';
import { z } from 'zod';
import type { Argv } from '../../processes/place.ts';
import type { AgentAdapter, Launch, Turn } from '../adapter.ts';
import { readRecords } from '../files.ts';
import { passageIdsIn } from '../prompt/passages.ts';
import { acpAdapter, launchBridge } from './adapter.ts';

/** The flag that keeps a repository's plugins from running also hides its instructions. */
const READ_RULES =
  'If the repository has an AGENTS.md or a CLAUDE.md, read it before you start, and follow it.';

const tokensSchema = z.object({
  input: z.number(),
  output: z.number(),
  cache: z.object({ read: z.number(), write: z.number() }),
});

const exportSchema = z.object({
  messages: z.array(
    z.object({
      info: z.object({
        role: z.string(),
        cost: z.number().default(0),
        tokens: tokensSchema.optional(),
      }),
      parts: z.array(z.object({ text: z.string().default('') })),
    }),
  ),
});
type Message = z.infer<typeof exportSchema>['messages'][number];

export function openCodeAdapter(program: string): AgentAdapter {
  return {
    ...acpAdapter('opencode', [program, 'acp'], 'opencode'),
    prepare: (turn) => prepare(program, turn),
  };
}

async function prepare(program: string, turn: Turn): Promise<Launch> {
  const { scratch, resume, trustRepoConfig, options } = turn;
  const file = join(scratch, 'exported.jsonl');
  const command = (...args: string[]): Argv => [program, ...args];
  const rules = [options.system_prompt, !trustRepoConfig && turn.assignment.branch && READ_RULES];
  const launch = launchBridge(
    { ...turn, options: { ...options, system_prompt: rules.filter(Boolean).join('\n\n') } },
    {
      // silent-retries.ts reads this log.
      command: command('acp', '--print-logs', '--log-level', 'ERROR'),
      resume: resume && { sessionId: resume.sessionId, command: command('import', resume.path) },
      save: { command: command('export'), file },
    },
    resume && toldIn(await readMessages(resume.path)),
  );
  return {
    ...launch,
    env: {
      // The user's own database would otherwise keep a stale copy of every task's conversation.
      OPENCODE_DB: join(scratch, 'opencode.db'),
      ...(!trustRepoConfig && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
    },
    findConversation: async (sessionId) =>
      sessionId && (await readMessages(file)).length > 0 ? { sessionId, path: file } : undefined,
    findTotals: async () => totalsOf(await readMessages(file)),
  };
}

async function readMessages(path: string): Promise<Message[]> {
  const [exported] = await readRecords(path, exportSchema);
  return exported?.messages ?? [];
}

function toldIn(messages: Message[]): Set<string> {
  const prompts = messages.filter(({ info }) => info.role === 'user');
  return passageIdsIn(prompts.flatMap(({ parts }) => parts.map(({ text }) => text)));
}

/** Over ACP, OpenCode gives the tokens of a turn's last request alone. */
function totalsOf(messages: Message[]): Usage | undefined {
  if (messages.length === 0) return undefined;
  const total = { cost_usd: 0, tokens: { input: 0, output: 0 } };
  for (const { cost, tokens } of messages.map(({ info }) => info)) {
    total.cost_usd += cost;
    total.tokens.input += tokens ? tokens.input + tokens.cache.read + tokens.cache.write : 0;
    total.tokens.output += tokens?.output ?? 0;
  }
  return total;
}
