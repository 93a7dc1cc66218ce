import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { findOrInstall } from '@debrief/cli/servers/find';
import { execa } from 'execa';

/** conda-forge's `prometheus` lacks promtool. This unpacks Debian's, which needs no root. */
async function unpackFromDebian(folder: string): Promise<string> {
  const lists = join(folder, 'lists');
  await mkdir(join(lists, 'partial'), { recursive: true });
  const ownState = ['-o', `Dir::State::Lists=${lists}`, '-o', `Dir::Cache=${folder}`];
  const apt = (...args: string[]) => execa('apt-get', [...ownState, ...args], { cwd: folder });
  await apt('update');
  // It has been a package of its own since Debian 13.
  await apt('download', 'promtool').catch(() => apt('download', 'prometheus'));
  const deb = (await readdir(folder)).find((name) => name.endsWith('.deb'))!;
  await execa('dpkg-deb', ['--extract', deb, '.'], { cwd: folder });
  return join(folder, 'usr/bin/promtool');
}

const PROMTOOL = {
  name: 'promtool',
  programs: ['promtool'],
  version: 'debian',
  installer: { source: 'from Debian', install: unpackFromDebian },
};

/** The path of promtool, which is installed into the user's cache if need be, as mongod is. */
export async function findPromtool(): Promise<string> {
  const path = await findOrInstall(PROMTOOL, process.env);
  if (path) return path;
  throw new Error("The tests of the alert rules need Prometheus's `promtool`. Put it on PATH.");
}
