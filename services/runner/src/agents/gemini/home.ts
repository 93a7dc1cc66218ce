// Gemini takes MCP servers and limits only from its settings file. So each turn gets a config home
// of its own: the user's settings with Debrief's on top, and links to the user's other files.
import { cp, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { decodeText, UserError } from '@debrief/shared/util';
import { deepmergeCustom } from 'deepmerge-ts';
import stripJsonComments from 'strip-json-comments';
import { z } from 'zod';
import type { Turn } from '../adapter.ts';
import { homeOf, ifPresent, namesIn, parseAs } from '../files.ts';
import type { AskServer } from '../questions.ts';
import { configFolders } from '../repo-files.ts';
import {
  copyDenyRules,
  copySubAgents,
  readRepoSettings,
  sharedSettingsSchema,
} from './repo-config.ts';

export const ASK_TOOL = 'mcp_debrief_ask_question';

/** The settings, and Gemini's records of projects and their conversations. */
const NOT_LINKED = ['settings.json', 'projects.json', 'tmp', 'history'];
/** The repository's files are added to these, and must not land in the user's own folders. */
const COPIED = ['agents', 'policies'];

/** A later list replaces an earlier one, so a task's `allowed_tools` can narrow the user's. */
const merge = deepmergeCustom({ mergeArrays: false });

const settingsSchema = z.record(z.string(), z.unknown());
type Settings = z.infer<typeof settingsSchema>;

/** The user's lists that would shut the question tool out. */
const allowListsSchema = z.object({
  mcp: z
    .object({ allowed: z.array(z.string()).min(1) })
    .optional()
    .catch(undefined),
  tools: z
    .object({ core: z.array(z.string()) })
    .optional()
    .catch(undefined),
});

/** Returns the value for `GEMINI_CLI_HOME`. `rules` are told to the model with every request. */
export async function createHome(turn: Turn, server: AskServer, rules: string[]): Promise<string> {
  const userHome = resolve(turn.env.GEMINI_CLI_HOME || homeOf(turn.env));
  const home = join(turn.scratch, 'gemini-home');
  const [userConfig, config] = [join(userHome, '.gemini'), join(home, '.gemini')];
  await mkdir(config, { recursive: true, mode: 0o700 });

  const folders = configFolders(turn);
  const user = await readSettings(join(userConfig, 'settings.json'));
  const layers = [
    sharedSettingsSchema.parse(user),
    ...(await Promise.all(folders.map(readRepoSettings))),
  ];
  const context = layers.findLast((layer) => layer.context)?.context;
  const exclude = layers.flatMap(({ tools }) => tools?.exclude ?? []);
  const shared = { context, tools: { exclude } };
  const settings = merge(defaults(turn), user, shared, overrides(turn, server, user));
  await writeFile(join(config, 'settings.json'), JSON.stringify(settings));

  const [memoryFile = 'GEMINI.md'] = context?.fileName ?? [];
  for (const name of await namesIn(userConfig)) {
    const [from, to] = [join(userConfig, name), join(config, name)];
    if (COPIED.includes(name))
      await ifPresent(cp(from, to, { recursive: true, dereference: true }));
    else if (![...NOT_LINKED, memoryFile].includes(name)) await symlink(from, to);
  }
  for (const name of ['.agents', '.env']) await symlink(join(userHome, name), join(home, name));

  await writeMemory(join(userConfig, memoryFile), join(config, memoryFile), rules);
  await copyDenyRules(folders, config);
  for (const repo of folders) await copySubAgents(repo, config, turn.trustRepoConfig);
  return home;
}

/** Gemini compresses a long history, first prompt and all, but sends this file with every request. */
async function writeMemory(usersFile: string, path: string, rules: string[]): Promise<void> {
  const own = await ifPresent(readFile(usersFile));
  // Here "@name" would import a file.
  const escaped = rules.map((text) => text.replace(/(?<=\s)@/g, '\\@'));
  await writeFile(path, [...(own ? [decodeText(own)] : []), ...escaped].join('\n\n'));
}

function defaults({ env }: Turn): Settings {
  // Left to itself, Gemini takes a key with a base URL for a kind of login that it then refuses.
  const usesKey = env.GEMINI_API_KEY && !env.GOOGLE_GENAI_USE_VERTEXAI && !env.GOOGLE_GENAI_USE_GCA;
  return {
    general: { maxAttempts: 2 },
    // Only the nearest `.env` is read, so a repository's would hide the user's.
    advanced: { ignoreLocalEnv: true },
    ...(usesKey && { security: { auth: { selectedType: 'gemini-api-key' } } }),
  };
}

function overrides({ options }: Turn, server: AskServer, user: Settings): Settings {
  const { mcp, tools } = allowListsSchema.parse(user);
  const allowedTools = options.allowed_tools ?? tools?.core;
  return {
    mcpServers: { debrief: { ...server.launch, trust: true } },
    // Plan mode takes the question tool away, and waits for an approval that nobody gives.
    general: { plan: { enabled: false } },
    // Otherwise "@Override" in a prompt is replaced by the path of any file with that word in it.
    context: { fileFiltering: { enableRecursiveFileSearch: false } },
    ...(mcp && { mcp: { allowed: [...mcp.allowed, 'debrief'] } }),
    ...(options.max_turns && { model: { maxSessionTurns: options.max_turns } }),
    ...(allowedTools && { tools: { core: [...allowedTools, ASK_TOOL] } }),
  };
}

async function readSettings(path: string): Promise<Settings> {
  const bytes = await ifPresent(readFile(path));
  if (!bytes) return {};
  const settings = parseAs(settingsSchema, stripJsonComments(decodeText(bytes)));
  if (!settings) throw new UserError(`${path} is not a JSON object. Mend it, then retry.`);
  return settings;
}
