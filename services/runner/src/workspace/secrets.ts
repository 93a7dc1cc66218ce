// Looks for the values of a run's secrets in its work, and in what it is about to push.
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { MIN_SECRET_BYTES } from '../output/mask.ts';
import { asLines, isEmptyTree } from './git.ts';
import { lfsPath } from './lfs.ts';
import type { Repository } from './repository.ts';
import { commitsAside, type Snapshot } from './work.ts';
import type { Workspace } from './workspace.ts';

interface Outgoing {
  commit: string;
  base: string;
  /** Commits that the repository already has. */
  known: string[];
  /** The ids of the Git LFS content in the git folder. */
  lfs: string[];
}

/** Prints the objects that "$@" names, and then the files of the git folder that stdin lists. */
const PRINT_WORK = `git rev-list --objects-edge-aggressive --no-object-names "$@" < /dev/null | git cat-file --batch &&
cd "$GIT_DIR" && xargs cat /dev/null`;

/** What no push may hold: this run's secrets, and those that an earlier run left in the work. */
export function secretsOf({ secrets, memory }: Workspace): string[] {
  // A variable that was filled from a file ends in a newline, which a program that writes it drops.
  const values = [...secrets, ...memory.secrets].map((secret) => secret.trim());
  return [...new Set(values)].filter((secret) => Buffer.byteLength(secret) >= MIN_SECRET_BYTES);
}

/** The secrets that appear anywhere in the work. It starts no command if there are none, or no work. */
export async function findHeldSecrets(workspace: Workspace, work: Snapshot): Promise<string[]> {
  const { repo, base, head, tree, uncommitted, lfs } = work;
  const secrets = secretsOf(workspace);
  const tips = [
    ...(head && head !== base ? [head] : []),
    ...(uncommitted ? [tree] : []),
    ...commitsAside(work),
  ];
  if (secrets.length === 0 || tips.length === 0) return [];
  const dump = workspace.hostPath('work.dump');
  try {
    const input = asLines(lfs.map(lfsPath));
    await repo.shell(PRINT_WORK, [...tips, `^${base}`], { input, appendTo: dump });
    const offsets = await Promise.all(secrets.map((secret) => findIn(dump, secret)));
    return secrets.filter((_, i) => offsets[i] !== undefined);
  } catch {
    // A disk too full for the dump may still take the checkpoint, which is packed.
    return workspace.memory.secrets;
  } finally {
    await rm(dump, { force: true });
  }
}

/** Names what holds one: a file in any of the commits, a commit's message, or a folder's file names. */
export async function findSecret(
  stage: Repository,
  { commit, base, known, lfs }: Outgoing,
  secrets: string[],
): Promise<string | undefined> {
  if (secrets.length === 0) return undefined;
  const excluded = [base, ...known].map((sha) => `^${sha}`);
  const input = asLines(await stage.lines(['rev-list', '--objects', commit, ...excluded]));
  const dump = join(stage.gitFolder, 'outgoing');
  await rm(dump, { force: true });
  await stage.git(['cat-file', '--batch=%(objectname)'], {
    input: input.replaceAll(/ [^\n]*/g, ''),
    appendTo: dump,
  });

  for (const secret of secrets) {
    const offset = await findIn(dump, secret);
    const inLfs = offset === undefined ? await findInLfs(stage, lfs, secret) : undefined;
    if ((offset === undefined && !inLfs) || (await isPublic(stage, base, secret))) continue;
    return inLfs ?? nameAt(stage, input, offset ?? 0);
  }
  return undefined;
}

/** A test database's password, say, may be in the repository already. */
async function isPublic(stage: Repository, base: string, secret: string): Promise<boolean> {
  if (isEmptyTree(base) || secret.includes('\n')) return false;
  return (
    await stage.tryGit(['grep', '--quiet', '--fixed-strings', '-f', '-', base], { input: secret })
  ).ok;
}

async function findInLfs(
  stage: Repository,
  ids: string[],
  secret: string,
): Promise<string | undefined> {
  for (const id of ids) {
    if ((await findIn(join(stage.gitFolder, lfsPath(id)), secret)) !== undefined)
      return `The Git LFS file ${id.slice(0, 10)}`;
  }
  return undefined;
}

async function findIn(file: string, secret: string): Promise<number | undefined> {
  const wanted = Buffer.from(secret);
  let [held, start]: [Buffer, number] = [Buffer.alloc(0), 0];
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    const bytes = Buffer.concat([held, chunk]);
    const at = bytes.indexOf(wanted);
    if (at >= 0) return start + at;
    held = bytes.subarray(-wanted.length);
    start += bytes.length - held.length;
  }
  return undefined;
}

/** In the dump, each object is its id, its content, and a newline after each. */
async function nameAt(stage: Repository, input: string, offset: number): Promise<string> {
  const format = '--batch-check=%(objectname) %(objecttype) %(objectsize) %(rest)';
  let end = 0;
  for (const line of await stage.lines(['cat-file', format], { input })) {
    const [id = '', type, size, ...path] = line.split(' ');
    end += id.length + Number(size) + 2;
    if (end <= offset) continue;
    if (type === 'commit') return `The message of commit ${id.slice(0, 7)}`;
    return type === 'blob' ? path.join(' ') : `A file name in ${path.join(' ') || '.'}/`;
  }
  return 'A commit';
}
