// Codex loads a repository's `.codex` folder, with its deny rules and sub-agents, only if the
// project is trusted. Its hooks need a second kind of trust, and its MCP servers can be turned off
// by name. So the project is trusted for one run wherever nothing else in the folder can run code.
import { realpath } from 'node:fs/promises';
import { isFields } from '@debrief/transcript';
import type { Turn } from '../adapter.ts';
import { configFolders, type RepoFiles } from '../repo-files.ts';

/** Settings that only choose a model, or tell it something. */
const HARMLESS =
  /^(?:name|description|nickname_candidates|developer_instructions|personality|model|review_model|model_reasoning_\w+|model_verbosity|project_doc_\w+|approval_policy|sandbox_mode|web_search)$/;

/** To stand before Debrief's own `--config` flags, which add to the same tables. */
export async function repoConfigFlags(turn: Turn): Promise<string[]> {
  const path = JSON.stringify(await realpath(turn.top ?? turn.workspace));
  const trust = ['--config', `projects={${path}={trust_level="trusted"}}`];
  if (turn.trustRepoConfig) return [...trust, '--dangerously-bypass-hook-trust'];

  const folders = configFolders(turn);
  const names = (await Promise.all(folders.map((repo) => repo.names('.codex')))).flat();
  if (!names.includes('rules') && !names.includes('agents')) return [];
  const servers = await Promise.all(folders.map(serversIfHarmless));
  if (servers.includes(undefined)) return [];
  const off = [...new Set(servers.flat())].map((name) => `${JSON.stringify(name)}={enabled=false}`);
  return [...trust, '--config', `mcp_servers={${off.join(',')}}`];
}

/** The names of its MCP servers. Undefined if anything else in it might run code. */
async function serversIfHarmless(repo: RepoFiles): Promise<string[] | undefined> {
  const names = await repo.names('.codex');
  // Such as a link out of the workspace, which Codex would follow.
  if (names.length === 0) return (await repo.names('.')).includes('.codex') ? undefined : [];
  const config = names.includes('config.toml') ? await repo.toml('.codex/config.toml') : {};
  const { mcp_servers = {}, hooks: _, ...settings } = config ?? {};
  if (!config || !isFields(mcp_servers) || 'debrief' in mcp_servers) return undefined;

  // What cannot be read here, such as a subfolder, could still be read by Codex.
  const agents = await Promise.all(
    (await repo.names('.codex/agents')).map((name) =>
      name.endsWith('.md') ? Promise.resolve({}) : repo.toml(`.codex/agents/${name}`),
    ),
  );
  if (names.includes('agents') && agents.length === 0) return undefined;
  const isHarmless = [settings, ...agents].every(
    (file) => file && Object.keys(file).every((key) => HARMLESS.test(key)),
  );
  return isHarmless ? Object.keys(mcp_servers) : undefined;
}
