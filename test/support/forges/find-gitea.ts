import { findOrInstall } from '@debrief/cli/servers/find';

const GITEA = { name: 'gitea', programs: ['gitea'], condaPackage: 'gitea', version: '1.25' };

/** The path of Gitea, which is installed into the user's cache if need be, as mongod is. */
export async function findGitea(): Promise<string> {
  const path = await findOrInstall(GITEA, process.env);
  if (path) return path;
  throw new Error(
    'The tests of pull requests need Gitea. Put `gitea` on PATH, or install micromamba, which fetches it.',
  );
}
