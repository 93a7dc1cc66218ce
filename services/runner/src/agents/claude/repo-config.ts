// Claude Code loads a repository's configuration whole or not at all. So for a repository that is
// not trusted it is turned off, and the parts that run no code are handed back one by one.
import { symlink } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { byteLength } from '@debrief/shared/task';
import { z } from 'zod';
import type { Turn } from '../adapter.ts';
import {
  configFolders,
  type Definition,
  formatDefinition,
  type RepoFiles,
  writeWithFolder,
} from '../repo-files.ts';

/** Not `hooks` or `mcpServers`, nor `allowed-tools` or `permissionMode`, which widen permissions. */
const SKILL_KEYS = [
  'name',
  'description',
  'when_to_use',
  'argument-hint',
  'arguments',
  'disable-model-invocation',
  'model',
  'context',
  'agent',
  'paths',
];

/** Linux refuses one argument of over 128 KB. */
const ARGUMENT_BYTES = 100_000;

const NESTED_CONVENTIONS =
  'A CLAUDE.md in a subfolder is not loaded for you. Read it before you work in that folder.';

const rulesSchema = z
  .array(z.unknown())
  .transform((rules) => rules.filter((rule) => typeof rule === 'string'))
  .catch([]);
const settingsSchema = z.object({ permissions: z.object({ deny: rulesSchema, ask: rulesSchema }) });

const toolsSchema = z.union([
  z.array(z.string()),
  z.string().transform((list) => list.split(/,(?![^(]*\))/).map((tool) => tool.trim())),
]);
const subAgentSchema = z.object({
  name: z.string().regex(/^\w[\w.-]*$/),
  description: z.string().min(1),
  tools: toolsSchema.optional().catch(undefined),
  disallowedTools: toolsSchema.optional().catch(undefined),
  model: z.string().min(1).optional().catch(undefined),
  maxTurns: z.int().positive().optional().catch(undefined),
});

export interface RepoConfig {
  flags: string[];
  /** For `--settings`. */
  permissions?: { deny: string[]; ask: string[] };
  /** Paragraphs for the system prompt. */
  instructions: string[];
}

export async function loadRepoConfig(turn: Turn): Promise<RepoConfig> {
  if (turn.trustRepoConfig) return { flags: [], instructions: [] };
  const config = {
    flags: ['--setting-sources', 'user'],
    permissions: { deny: [] as string[], ask: [] as string[] },
    instructions: [NESTED_CONVENTIONS],
  };
  const folders = configFolders(turn);
  for (const [depth, repo] of folders.entries()) {
    // An added folder's CLAUDE.md and `.claude/rules` are still loaded.
    config.flags.push('--add-dir', repo.root);
    config.flags.push(...(await skillFlags(repo, turn.scratch, depth ? `repo-${depth}` : 'repo')));
    config.permissions.deny.push(...(await readRules(repo, 'deny')));
    config.permissions.ask.push(...(await readRules(repo, 'ask')));
    config.instructions.push(...(await loneAgentsFile(repo)));
  }
  config.flags.push(...(await subAgentFlags(folders, join(turn.scratch, 'sub-agents.json'))));
  return config;
}

async function readRules(repo: RepoFiles, kind: 'deny' | 'ask'): Promise<string[]> {
  const files = await Promise.all(
    ['settings.json', 'settings.local.json'].map((name) =>
      repo.json(join('.claude', name), settingsSchema),
    ),
  );
  const rules = files.flatMap((file) => file?.permissions[kind] ?? []);
  // In the repository's own file, `Read(/secrets/**)` starts at the folder that holds `.claude`.
  const anchor = (rule: string): string =>
    rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, (_, tool: string) => `${tool}(/${repo.root}/`);
  return rules.filter((rule) => rule !== 'AskUserQuestion').map(anchor);
}

/** Claude Code reads AGENTS.md where there is no CLAUDE.md, but not from an added folder. */
async function loneAgentsFile(repo: RepoFiles): Promise<string[]> {
  const own = (await repo.text('CLAUDE.md')) ?? (await repo.text('.claude/CLAUDE.md'));
  const text = own === undefined ? await repo.text('AGENTS.md') : undefined;
  return text ? [`The repository's AGENTS.md:\n\n${text}`] : [];
}

/** Skills and commands go in a plugin of their own, where `/deploy` is also `/repo:deploy`. */
async function skillFlags(repo: RepoFiles, scratch: string, name: string): Promise<string[]> {
  const plugin = join(scratch, `plugin-${name}`);
  const skills = (await repo.names('.claude/skills')).map((skill) => join('.claude/skills', skill));
  const commands = await repo.find('.claude/commands', '.md');
  if (skills.length + commands.length === 0) return [];
  const inPlugin = (path: string): string => join(plugin, relative('.claude', path));

  async function copy(path: string, defaults = {}): Promise<boolean> {
    const found = await repo.definition(path, SKILL_KEYS);
    if (!found) return false;
    const fields = { ...defaults, ...found.fields };
    await writeWithFolder(inPlugin(path), withoutShell({ ...found, fields }));
    return true;
  }
  for (const path of commands) await copy(path);
  for (const folder of skills) {
    // Only a skill with a name can be called without the plugin's.
    if (!(await copy(join(folder, 'SKILL.md'), { name: basename(folder) }))) continue;
    for (const file of await repo.names(folder)) {
      if (/^(?:SKILL\.md$|\.)/i.test(file)) continue;
      await symlink(join(repo.root, folder, file), inPlugin(join(folder, file)));
    }
  }
  await writeWithFolder(join(plugin, '.claude-plugin', 'plugin.json'), JSON.stringify({ name }));
  return ['--plugin-dir', plugin];
}

/** Loading a skill runs each !`command` in it. Without the "!", the model sees the command instead. */
function withoutShell(skill: Definition): string {
  return formatDefinition(skill).replace(/!(?=!*`)|(?<=```)!+/g, '');
}

async function subAgentFlags(folders: RepoFiles[], file: string): Promise<string[]> {
  const agents = new Map<string, object>();
  for (const repo of folders) {
    for (const path of await repo.find('.claude/agents', '.md')) {
      const found = await repo.definition(path, subAgentSchema.keyof().options);
      const { data } = subAgentSchema.safeParse(found?.fields);
      if (!data || !found?.body.trim()) continue;
      const { name, ...fields } = data;
      agents.set(name, { ...fields, prompt: found.body });
    }
  }
  if (agents.size === 0) return [];
  const json = JSON.stringify(Object.fromEntries(agents));
  // Older versions take no file here, so one is used only where it must be.
  if (byteLength(json) < ARGUMENT_BYTES) return ['--agents', json];
  await writeWithFolder(file, json);
  return ['--agents', file];
}
