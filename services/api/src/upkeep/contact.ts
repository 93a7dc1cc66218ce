export interface Contact {
  /** Notes a reply from the database, and returns for how long they have come without a break. */
  made(): number;
  lost(): void;
}

/** A silence longer than `maxGapMs` is a break, whether the database or this process was away. */
export function trackContact(maxGapMs: number): Contact {
  let streak: { since: number; last: number; lastByWall: number } | undefined;
  return {
    made() {
      const [now, nowByWall] = [performance.now(), Date.now()];
      // The monotonic clock stands still while a laptop sleeps, and the wall clock does not.
      const gap = streak && Math.max(now - streak.last, nowByWall - streak.lastByWall);
      const since = streak && gap !== undefined && gap <= maxGapMs ? streak.since : now;
      streak = { since, last: now, lastByWall: nowByWall };
      return now - since;
    },
    lost() {
      streak = undefined;
    },
  };
}
