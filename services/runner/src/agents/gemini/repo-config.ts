// Gemini loads a repository's GEMINI.md and skills by itself. Its deny rules and sub-agents are
// copied into the run's config home, less whatever would run code or allow more.
import { basename, join } from 'node:path';
import { stringify as formatToml } from 'smol-toml';
import { z } from 'zod';
import { formatDefinition, type RepoFiles, writeWithFolder } from '../repo-files.ts';

/** Not `mcp_servers`, nor the address and login of a remote agent. */
const SUB_AGENT_KEYS = [
  'name',
  'description',
  'display_name',
  'tools',
  'model',
  'temperature',
  'max_turns',
  'timeout_mins',
];

/** The first name is also written in the config home, so it may not be a path, or `settings.json`. */
const fileNameSchema = z.string().regex(/^[\w.-]+\.(?:md|txt)$/i);

/** The settings that the user's and the repository's files both add to. */
export const sharedSettingsSchema = z.object({
  tools: z
    .object({ exclude: z.array(z.string()) })
    .optional()
    .catch(undefined),
  context: z
    .object({
      fileName: z.union([fileNameSchema.transform((name) => [name]), z.array(fileNameSchema)]),
    })
    .optional()
    .catch(undefined),
});
export type SharedSettings = z.infer<typeof sharedSettingsSchema>;

const policySchema = z.object({ rule: z.array(z.looseObject({ decision: z.string() })) });

export async function readRepoSettings(repo: RepoFiles): Promise<SharedSettings> {
  return (await repo.json('.gemini/settings.json', sharedSettingsSchema)) ?? {};
}

/** `config` is the run's `.gemini` folder. */
export async function copyDenyRules(folders: RepoFiles[], config: string): Promise<void> {
  const denials: object[] = [];
  for (const repo of folders) {
    for (const path of await repo.find('.gemini/policies', '.toml', 0)) {
      const { rule = [] } = policySchema.safeParse(await repo.toml(path)).data ?? {};
      // With nobody to ask, Gemini denies these too.
      denials.push(...rule.filter(({ decision }) => ['deny', 'ask_user'].includes(decision)));
    }
  }
  if (denials.length === 0) return;
  await writeWithFolder(join(config, 'policies', 'repository.toml'), formatToml({ rule: denials }));
}

/** In the repository they would wait for a person to acknowledge them, even if it is trusted. */
export async function copySubAgents(
  repo: RepoFiles,
  config: string,
  trusted = false,
): Promise<void> {
  for (const path of await repo.find('.gemini/agents', '.md', 0)) {
    const found = await repo.definition(path, SUB_AGENT_KEYS);
    const text = trusted ? await repo.text(path) : found && formatDefinition(found);
    if (text) await writeWithFolder(join(config, 'agents', basename(path)), text);
  }
}
