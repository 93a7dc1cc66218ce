// Gemini takes MCP servers and limits only from its settings file. So each turn gets a config home
// of its own: the user's settings with Debrief's on top, and links to the user's other files.
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { decodeText, UserError } from '@debrief/shared/util';
import { deepmergeCustom } from 'deepmerge-ts';
import stripJsonComments from 'strip-json-comments';
import { z } from 'zod';
import type { Turn } from '../adapter.ts';
import { homeOf, ifPresent, namesIn, parseAs } from '../files.ts';
import type { AskServer } from '../questions.ts';

export const ASK_TOOL = 'mcp_debrief_ask_question';

/** The settings, and Gemini's records of projects and their conversations. */
const NOT_LINKED = ['settings.json', 'projects.json', 'tmp', 'history'];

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

/** Returns the value for `GEMINI_CLI_HOME`. */
export async function createHome(turn: Turn, server: AskServer): Promise<string> {
  const userHome = resolve(turn.env.GEMINI_CLI_HOME || homeOf(turn.env));
  const home = join(turn.scratch, 'gemini-home');
  await mkdir(join(home, '.gemini'), { recursive: true, mode: 0o700 });

  const configFiles = (await namesIn(join(userHome, '.gemini')))
    .filter((name) => !NOT_LINKED.includes(name))
    .map((name) => join('.gemini', name));
  for (const path of [...configFiles, '.agents', '.env']) {
    await symlink(join(userHome, path), join(home, path));
  }

  const user = await readSettings(join(userHome, '.gemini', 'settings.json'));
  const settings = merge(defaults(turn), user, overrides(turn, server, user));
  await writeFile(join(home, '.gemini', 'settings.json'), JSON.stringify(settings));
  return home;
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
