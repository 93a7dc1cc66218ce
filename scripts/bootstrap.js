// Installs and builds whatever is missing or stale, and also installs the packages in the folders
// that it is given. It runs before anything is installed, so it is plain JavaScript.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCES = ['cli', 'packages', 'services', 'scripts', 'package.json', 'package-lock.json'];
const BUILD_STAMP = 'dist/.built';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
requireNode();
// Without scripts, or npm would run this file again as `prepare`.
install('.', '--ignore-scripts');
if (lastChange(SOURCES) >= lastChange([BUILD_STAMP]))
  npm('Building Debrief', '.', 'run', '-s', 'build');
for (const folder of process.argv.slice(2)) install(folder, '--no-ignore-scripts');

function requireNode() {
  const needed = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(needed, 'en', { numeric: true }) >= 0) return;
  fail(`Debrief needs Node ${needed} or later, and this is ${process.version}.`);
}

function install(folder, ...flags) {
  if (isInstalled(folder)) return;
  const { name } = readJson(join(folder, 'package.json'));
  npm(
    `Installing the packages of ${name}`,
    folder,
    'ci',
    '--include=dev',
    '--loglevel=notice',
    ...flags,
  );
}

/** npm lists what it installed in a lockfile of its own, which it writes last. */
function isInstalled(folder) {
  const record = join(folder, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson(join(folder, 'package-lock.json')).packages).every(
    ([path, { version, optional }]) =>
      path in installed ? installed[path].version === version : path === '' || optional,
  );
}

/** A folder's own time counts, since that is all that a deleted file changes. */
function lastChange(paths) {
  const times = paths.map((path) => {
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found?.isDirectory()) return found?.mtimeMs ?? 0;
    const names = readdirSync(path).filter((name) => !/^node_modules$|\.test\.ts$/.test(name));
    return Math.max(found.mtimeMs, lastChange(names.map((name) => join(path, name))));
  });
  return Math.max(0, ...times);
}

function npm(doing, cwd, ...args) {
  console.error(`${doing}…`);
  // As `prepare`, this inherits the flags of the npm that is packing or installing Debrief.
  const flags = ['--no-global', '--location=project', '--no-dry-run'];
  const { status } = spawnSync('npm', [...args, ...flags], { cwd, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${doing} failed: see \`npm ${args.join(' ')}\` above.`);
}

function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
