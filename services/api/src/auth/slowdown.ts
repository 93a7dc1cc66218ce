import { setTimeout as sleep } from 'node:timers/promises';
import type { Request, Response } from 'express';
import { ipKeyGenerator, MemoryStore, type Options } from 'express-rate-limit';
import { ProblemError } from '../http/problem.ts';

const WINDOW_SECONDS = 60;
const FREE_FAILURES = 10;
const STEP_MS = 50;
const MAX_DELAY_MS = 1000;
const MAX_FAILURES = 100;

/**
 * Holds back the reply to a wrong token, for longer each time. A right token never comes here:
 * behind a proxy everyone has one address, and a lock-out would let one guesser shut out all.
 */
export function createSlowdown(): (req: Request, res: Response) => Promise<void> {
  const failures = new MemoryStore();
  failures.init({ windowMs: WINDOW_SECONDS * 1000 } as Options);

  return async (req, res) => {
    const { totalHits } = await failures.increment(ipKeyGenerator(req.ip ?? ''));
    if (totalHits <= FREE_FAILURES) return;
    await sleep(Math.min((totalHits - FREE_FAILURES) * STEP_MS, MAX_DELAY_MS));
    if (totalHits <= MAX_FAILURES) return;
    res.set('retry-after', String(WINDOW_SECONDS));
    throw new ProblemError(
      'too_many_failures',
      'Too many wrong tokens have come from this address. Check the token: a right one still works.',
    );
  };
}
