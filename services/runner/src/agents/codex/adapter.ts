import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { promptFor } from '../prompt/compose.ts';
import type { ConversationFile, Launch, Turn } from '../adapter.ts';
import { homeOf, ifPresent, totalsIn } from '../files.ts';
import { type AskServer, askServer, howToAskByTool, toAsked } from '../questions.ts';
import { repoConfigFlags } from './repo-config.ts';
import { findRollout, readBuiltInQuestions, readPassageIds, restoreRollout } from './rollout.ts';

const HOW_TO_ASK = howToAskByTool('mcp__debrief__ask_question');

const HEADLESS = ['--json', '--dangerously-bypass-approvals-and-sandbox', '--skip-git-repo-check'];

/** Turned off, unless the user's config names them. */
const UNFIT_DEFAULTS = [
  // Codex would wait for ever for a provider that it cannot reach.
  'features.unbounded_connection_retries',
  // A login shell resets PATH, and so would not find the programs that the runner can.
  'allow_login_shell',
];

export async function prepareCodex(program: string, turn: Turn): Promise<Launch> {
  const codexHome = codexHomeOf(turn.env);
  const started = new Date();
  const server = askServer(turn.scratch);
  const overrides = await configOverrides(codexHome, server);
  const passageIds = turn.resume && (await readPassageIds(turn.resume.path));
  const restored = turn.resume && (await restoreRollout(codexHome, turn.resume));

  async function findConversation(id: string | undefined): Promise<ConversationFile | undefined> {
    return restored ?? (id ? findRollout(codexHome, id, started) : undefined);
  }

  return {
    argv: [
      program,
      'exec',
      // Without `--cd`, a resumed thread works in the folder that it had before.
      '--cd',
      turn.workspace,
      ...(restored ? ['resume'] : []),
      ...HEADLESS,
      ...(await repoConfigFlags(turn)),
      ...overrides.flatMap((override) => ['--config', override]),
      ...(turn.options.model ? ['--model', turn.options.model] : []),
      ...(restored ? [restored.sessionId] : []),
      '-',
    ],
    // As `developer_instructions`, the preamble would replace the user's own.
    stdin: promptFor(turn, HOW_TO_ASK, passageIds),
    env: {},
    findConversation,
    findTotals: async (id) => totalsIn(await findConversation(id)),
    async findQuestion(id) {
      const rollout = await findConversation(id);
      const builtIn = rollout ? await readBuiltInQuestions(rollout.path, restored?.bytes ?? 0) : [];
      return toAsked([...builtIn, ...(await server.questions())]);
    },
    async cleanUp(id) {
      const rollout = await findConversation(id);
      if (rollout) await rm(rollout.path, { force: true });
    },
  };
}

export function codexHomeOf(env: Env): string {
  return env.CODEX_HOME || join(homeOf(env), '.codex');
}

async function configOverrides(codexHome: string, { launch }: AskServer): Promise<string[]> {
  const userConfig = await ifPresent(readFile(join(codexHome, 'config.toml'), 'utf8'));
  // A config copied from a sample has lines such as `# allow_login_shell = true`.
  const inForce = userConfig?.replace(/^\s*#.*/gm, '');
  const unset = UNFIT_DEFAULTS.filter((key) => !inForce?.includes(key.replace('features.', '')));
  const server = { ...launch, required: true, default_tools_approval_mode: 'approve' };
  return [
    // These values read the same in JSON and in TOML.
    ...Object.entries(server).map(
      ([key, value]) => `mcp_servers.debrief.${key}=${JSON.stringify(value)}`,
    ),
    ...unset.map((key) => `${key}=false`),
  ];
}
