import { createHash } from 'node:crypto';

export type Random = ReturnType<typeof seededRandom>;

/** The same seed gives the same choices. */
export function seededRandom(seed: string) {
  let draws = 0;
  const below = (limit: number) => {
    draws += 1;
    return createHash('sha256').update(`${seed}/${draws}`).digest().readUInt32BE() % limit;
  };
  const shuffled = <T>(items: T[]) =>
    items
      .map((item) => ({ item, rank: below(2 ** 32) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  return { below, shuffled };
}
