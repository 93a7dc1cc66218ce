// How files pass between the runner and a folder that a sandbox can write to. The runner never opens
// a path in such a folder: `question` may be a link to ~/.ssh/id_ed25519, or become one at any moment.
// It works in a folder of its own, and regular files are hard-linked across, which copies nothing.
import {
  closeSync,
  constants,
  type Dirent,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';

/** The calls are synchronous, so a folder with a million files must not hold the runner up. */
const MAX_ENTRIES = 20_000;
const MAX_DEPTH = 16;
const INCOMING = '.debrief-incoming';

/** Puts the runner's files, and its symbolic links, into the sandbox's folder. What is there already stays. */
export function linkIn(own: string, shared: string): void {
  for (const entry of readdirSync(own, { withFileTypes: true })) {
    const [from, to] = [join(own, entry.name), join(shared, entry.name)];
    if (entry.isDirectory()) {
      attempt(() => mkdirSync(to, { mode: 0o700 }));
      attempt(() => inFolder(to, (folder) => linkIn(from, folder)));
    } else {
      attempt(() => (entry.isFile() ? linkSync(from, to) : symlinkSync(readlinkSync(from), to)));
    }
  }
}

/** Makes the runner's folder hold the sandbox's regular files and folders, and nothing else. */
export function linkOut(
  shared: string,
  own: string,
  budget = { left: MAX_ENTRIES },
  depth = 0,
): void {
  const entries = depth < MAX_DEPTH ? readdirSync(shared, { withFileTypes: true }) : [];
  const kept = new Map(
    entries
      .filter((entry) => (entry.isFile() || entry.isDirectory()) && budget.left-- > 0)
      .map((entry) => [entry.name, entry]),
  );
  for (const entry of readdirSync(own, { withFileTypes: true })) {
    if (!sameKind(entry, kept.get(entry.name))) rmSync(join(own, entry.name), { recursive: true });
  }
  for (const [name, entry] of kept) {
    const [from, to] = [join(shared, name), join(own, name)];
    attempt(() => {
      if (entry.isFile()) return adopt(from, to, join(own, INCOMING));
      mkdirSync(to, { recursive: true });
      inFolder(from, (folder) => linkOut(folder, to, budget, depth + 1));
    });
  }
}

/** The kind is checked after linking, when the sandbox can no longer swap the file for another. */
function adopt(from: string, to: string, incoming: string): void {
  try {
    linkSync(from, incoming);
    if (lstatSync(incoming).isFile()) renameSync(incoming, to);
  } finally {
    rmSync(incoming, { force: true });
  }
}

/** Gives a path that keeps meaning this very folder, whatever is renamed or replaced above it. */
function inFolder(path: string, work: (folder: string) => void): void {
  const folder = openSync(path, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    work(`/proc/self/fd/${folder}`);
  } finally {
    closeSync(folder);
  }
}

function sameKind(one: Dirent, other: Dirent | undefined): boolean {
  return one.isFile()
    ? other?.isFile() === true
    : one.isDirectory() && other?.isDirectory() === true;
}

function attempt(step: () => void): void {
  try {
    step();
  } catch {
    // The sandbox has made, removed or locked that entry meanwhile. It is left out.
  }
}
