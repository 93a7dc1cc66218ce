// Which forge a repository is on, and where its API is.
import { z } from 'zod';

export const forgeSchema = z.enum(['github', 'gitea']);
export type ForgeName = z.infer<typeof forgeSchema>;

export interface ForgeAddress {
  forge: ForgeName;
  /** As `DEBRIEF_FORGE_TOKENS` names it: with its port, unless that is the default. */
  host: string;
  api: string;
  owner: string;
  name: string;
}

const SCP_LIKE = /^(?:[^@/]+@)?([^:/]+):(?!\/\/)\/?/;
const OWNER_AND_NAME = /^(.*)\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/*$/;

/** Nothing for a local path, or for a host other than github.com when `forge` is not given. */
export function forgeAddress(repo: { url: string; forge?: ForgeName }): ForgeAddress | undefined {
  const url = URL.parse(repo.url.replace(SCP_LIKE, 'ssh://$1/'));
  const [, prefix, owner, name] = OWNER_AND_NAME.exec(url?.pathname ?? '') ?? [];
  if (!url?.hostname || !owner || !name) return undefined;
  // An ssh port says nothing of where the API listens.
  const { origin, host } = /^https?:$/.test(url.protocol)
    ? url
    : new URL(`https://${url.hostname}`);
  const forge = repo.forge ?? (host === 'github.com' ? 'github' : undefined);
  if (!forge) return undefined;

  const hosted = host === 'github.com' || host.endsWith('.ghe.com');
  const github = hosted ? `https://api.${host}` : `${origin}/api/v3`;
  return {
    forge,
    host,
    api: forge === 'gitea' ? `${origin}${prefix}/api/v1` : github,
    owner,
    name,
  };
}

interface Pulled {
  url: string;
  push?: boolean;
  pull_request?: boolean;
  forge?: ForgeName;
}

export function withPush<Repo extends Pulled>(repo: Repo): Repo {
  return repo.pull_request ? { ...repo, push: true } : repo;
}

/** Why the repository cannot have a pull request, if it asks for one. */
export function pullRequestFault(
  repo: Pulled,
): { field: keyof Pulled; message: string } | undefined {
  if (!repo.pull_request) return undefined;
  if (repo.push === false)
    return { field: 'push', message: 'cannot be false with pull_request. Leave it out' };
  if (forgeAddress(repo)) return undefined;
  if (forgeAddress({ ...repo, forge: 'gitea' })) {
    return {
      field: 'forge',
      message: 'is needed for a pull request on a host other than github.com: github or gitea',
    };
  }
  const message = "needs the repository's URL on its forge, such as https://github.com/owner/name";
  return { field: 'pull_request', message };
}
