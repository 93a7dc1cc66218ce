// Which files are too large for a checkpoint. Their sizes tell, so nothing is read or packed first.
import { formatBytes, LIMITS, MB, type Unsaved } from '@debrief/shared/task';

/** A binary file counts once in the bundle, and 1.3 times in the patch, which encodes it as text. */
const MAX_WORK_BYTES = Math.floor(LIMITS.checkpoint / 2.3);

/** The fewest files without which the rest fits, largest first. */
export function findTooLarge(sizes: ReadonlyMap<string, number>): Unsaved[] {
  let total = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  const dropped: Unsaved[] = [];
  for (const [path, size] of [...sizes].toSorted(([, a], [, b]) => b - a)) {
    if (total <= MAX_WORK_BYTES) break;
    total -= size;
    const detail = `was not saved: it takes ${rounded(size)}, and a task's changed files may take ${rounded(MAX_WORK_BYTES)} in all.`;
    dropped.push({ path, detail });
  }
  return dropped;
}

function rounded(bytes: number): string {
  return bytes < MB ? `${bytes} bytes` : formatBytes(Math.floor(bytes / MB) * MB);
}
