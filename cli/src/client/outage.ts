import { ApiError, UnreachableError } from '@debrief/shared/client';
import pRetry from 'p-retry';
import { note } from '../terminal.ts';

const PATIENCE_MS = 10 * 60_000;
const RETRY_MS = 1000;

/** Repeats a read while the API is down or restarting. */
export function retryDuringOutage<Result>(read: () => Promise<Result>): Promise<Result> {
  return pRetry(read, {
    retries: Infinity,
    maxRetryTime: PATIENCE_MS,
    factor: 1,
    minTimeout: RETRY_MS,
    shouldRetry({ error, attemptNumber }) {
      if (!isOutage(error)) return false;
      if (attemptNumber === 1) note('Lost contact with Debrief. Still trying…');
      return true;
    },
  });
}

function isOutage(error: unknown): boolean {
  if (error instanceof ApiError) return error.problem.status >= 500;
  return error instanceof UnreachableError || isCutOff(error);
}

/** How `fetch` reports a connection lost in the middle of a body. */
export function isCutOff(error: unknown): boolean {
  return error instanceof TypeError && error.message === 'terminated';
}
