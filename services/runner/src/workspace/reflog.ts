// What the agent did with HEAD or a branch in this run. The file is read directly, which starts no command.
import { readInside } from '../result/read-inside.ts';
import type { Repository } from './repository.ts';

const MAX_BYTES = 10_000_000;

export interface Move {
  from: string;
  to: string;
  /** In git's words, such as `commit (amend): Fix it`. */
  action: string;
}

/** Oldest first. */
export async function readReflog({ path }: Repository, ref = 'HEAD'): Promise<Move[]> {
  const log = await readInside(path, `.git/logs/${ref}`, MAX_BYTES);
  const lines = (log?.bytes?.toString() ?? '').matchAll(
    /^([0-9a-f]+) ([0-9a-f]+) [^\t\n]*\t?(.*)/gm,
  );
  return [...lines].map(([, from = '', to = '', action = '']) => ({ from, to, action }));
}
