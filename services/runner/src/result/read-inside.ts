import { constants } from 'node:fs';
import { open, readlink, realpath } from 'node:fs/promises';
import { join, sep } from 'node:path';

/** A named pipe would otherwise block the open for ever. */
const FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/**
 * Reads a plain file that an agent made. It follows no link, since `ln -s ~/.ssh/id_rsa out.txt`
 * would have the runner hand over a file of its own. Past `limit` bytes, it gives only the size.
 */
export async function readInside(
  folder: string,
  path: string,
  limit: number,
): Promise<{ size: number; bytes?: Buffer } | undefined> {
  const top = await realpath(folder);
  const wanted = join(top, path);
  // The path comes from the workspace's git, which an agent can make say `../../token`.
  if (!wanted.startsWith(top + sep)) return undefined;
  if ((await realpath(wanted).catch(() => undefined)) !== wanted) return undefined;
  const file = await open(wanted, FLAGS).catch(() => undefined);
  if (!file) return undefined;
  try {
    // A daemon in a sandbox could have swapped a folder for a link since the check above.
    const opened =
      process.platform === 'linux' ? await readlink(`/proc/self/fd/${file.fd}`) : wanted;
    const stats = await file.stat();
    if (opened !== wanted || !stats.isFile()) return undefined;
    if (stats.size > limit) return { size: stats.size };
    const bytes = await file.readFile();
    return { size: bytes.length, bytes };
  } finally {
    await file.close();
  }
}
