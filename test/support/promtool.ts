import { findOrInstall } from '@debrief/cli/servers/find';

const PROMTOOL = {
  name: 'promtool',
  programs: ['promtool'],
  condaPackage: 'prometheus',
  version: '2',
};

/** The path of promtool, which is installed into the user's cache if need be, as mongod is. */
export async function findPromtool(): Promise<string> {
  const path = await findOrInstall(PROMTOOL, process.env);
  if (path) return path;
  throw new Error(
    "The tests of the alert rules need promtool. Install Debian's `promtool`, or micromamba, which fetches it.",
  );
}
