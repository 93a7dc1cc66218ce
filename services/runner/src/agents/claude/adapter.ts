import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { capture } from '../../processes/host.ts';
import { programCommand } from '../../processes/programs.ts';
import { openingPrompt } from '../prompt/compose.ts';
import { systemPassages, taskPassages } from '../prompt/passages.ts';
import { preamble } from '../prompt/preamble.ts';
import type { ConversationFile, Launch, Turn } from '../adapter.ts';
import { totalsIn } from '../files.ts';
import { findSession, projectsFolder, removeSession, restoreSession } from './conversation.ts';
import { loadRepoConfig, type RepoConfig } from './repo-config.ts';
import { type HookAnswer, type Input, resumeInput } from './resume.ts';
import { packToolResults } from './tool-results.ts';

const HOW_TO_ASK =
  'call the `AskUserQuestion` tool, by itself and not from a sub-agent. The task waits, and the answer comes as its result.';

const HEADLESS = ['--print', '--output-format', 'stream-json', '--verbose'];

// Skipping permissions altogether is refused to root, so the tools are allowed by name.
const DEFAULT_TOOLS = 'Bash,Read,Glob,Grep,Edit,Write,NotebookEdit,WebFetch,WebSearch,Agent,Skill';
// These wait for a person's approval, leave the workspace, or act after the turn has ended.
const UNFIT_TOOLS = 'EnterPlanMode,ExitPlanMode,EnterWorktree,CronCreate,ScheduleWakeup,Monitor';

/** Lets a runner with another login go on with a conversation. Older versions refuse the flag. */
const ACCOUNT_SWITCH = '--allow-account-switch';

const HELP_TIMEOUT_MS = 10_000;

/** What each program printed for `--help`. */
const helpTexts = new Map<string, Promise<string>>();

export async function prepareClaude(program: string, turn: Turn): Promise<Launch> {
  const { assignment, env } = turn;
  const resume = turn.resume && (await restoreSession(env, turn.resume));
  const sessionId = resume?.sessionId ?? randomUUID();
  const input: Input = resume
    ? await resumeInput(turn, resume)
    : { stdin: openingPrompt(taskPassages(assignment), assignment) };
  const repo = await loadRepoConfig(turn);
  const findLive = async (): Promise<ConversationFile | undefined> =>
    resume ?? findSession(env, sessionId);
  return {
    argv: [
      program,
      ...HEADLESS,
      ...repo.flags,
      ...(resume ? await resumeFlags(program, env, resume.path) : ['--session-id', sessionId]),
      ...(await preambleFlags(turn, repo)),
      ...(await settingsFlags(turn, repo, input.hookAnswer)),
      ...optionFlags(turn),
    ],
    stdin: input.stdin,
    env: {
      CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
      // A background task would wake the model while its question is still unanswered.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? '2',
    },
    async findConversation() {
      const live = await findLive();
      return live && packToolResults(projectsFolder(env), live, join(turn.scratch, 'packed.jsonl'));
    },
    findTotals: async () => totalsIn(await findLive()),
    cleanUp: () => removeSession(turn, sessionId),
  };
}

export async function resumeFlags(program: string, env: Env, path: string): Promise<string[]> {
  const help = helpTexts.get(program) ?? readHelp(program, env);
  helpTexts.set(program, help);
  return ['--resume', path, ...((await help).includes(ACCOUNT_SWITCH) ? [ACCOUNT_SWITCH] : [])];
}

async function readHelp(program: string, env: Env): Promise<string> {
  const signal = AbortSignal.timeout(HELP_TIMEOUT_MS);
  return (await capture({ argv: [program, '--help'], env, signal })).stdout;
}

async function preambleFlags(
  { scratch, assignment, options }: Turn,
  repo: RepoConfig,
): Promise<string[]> {
  const file = join(scratch, 'preamble.md');
  const additions = systemPassages(options.system_prompt).map(({ text }) => text);
  await writeFile(
    file,
    [...repo.instructions, preamble(HOW_TO_ASK, assignment), ...additions].join('\n\n'),
  );
  return ['--append-system-prompt-file', file];
}

/** `AskUserQuestion` is offered only with a prompt tool, and parked only by the hook. */
async function settingsFlags(
  { scratch }: Turn,
  { permissions }: RepoConfig,
  answer: HookAnswer | undefined,
): Promise<string[]> {
  const answerFile = join(scratch, 'answer.json');
  if (answer) await writeFile(answerFile, JSON.stringify(answer));
  const command = [...programCommand('defer-hook'), answerFile].map(quoteForShell).join(' ');
  const settings = {
    permissions,
    disableAllHooks: false,
    hooks: { PreToolUse: [{ matcher: 'AskUserQuestion', hooks: [{ type: 'command', command }] }] },
  };
  return ['--permission-prompt-tool', 'stdio', '--settings', JSON.stringify(settings)];
}

function quoteForShell(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

function optionFlags({ options, assignment }: Turn): string[] {
  const { model, max_turns, max_budget_usd, allowed_tools } = options;
  const flags = {
    '--permission-mode': allowed_tools ? 'dontAsk' : 'acceptEdits',
    '--allowedTools': allowed_tools?.join(',') ?? DEFAULT_TOOLS,
    '--disallowedTools': UNFIT_TOOLS,
    '--add-dir': assignment.attachments?.folder,
    '--model': model,
    '--max-turns': max_turns,
    '--max-budget-usd': max_budget_usd,
  };
  return Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined || value === '' ? [] : [flag, String(value)],
  );
}
