import { mongo } from 'mongoose';
import pRetry from 'p-retry';
import { hasCode } from '../util/errors.ts';

const ATTEMPT_MS = 30_000;

/** The server's codes for shutting down, stepping down, timing out, and having no primary or majority yet. */
const SERVER_CODES = [
  6, 7, 50, 64, 89, 91, 133, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436,
];

/** The driver passes these on bare when a socket breaks while an operation is being sent. */
const SOCKET_CODES = ['ECONNRESET', 'EHOSTUNREACH', 'ENETUNREACH', 'EPIPE', 'ETIMEDOUT'];

/** True if MongoDB could not be reached; false if it refused, as it does a duplicate key. */
export function isOutage(error: unknown): boolean {
  return (
    error instanceof mongo.MongoNetworkError ||
    error instanceof mongo.MongoServerSelectionError ||
    (error instanceof Error && error.name === 'MongoWaitQueueTimeoutError') ||
    [...SERVER_CODES, ...SOCKET_CODES].some((code) => hasCode(error, code))
  );
}

export async function repeatThroughOutage<Result>(
  operation: () => Promise<Result>,
  patienceMs: number,
  closing: AbortSignal,
): Promise<Result> {
  const giveUpAt = performance.now() + patienceMs;
  const attempt = (): Promise<Result> => bounded(operation());
  const shouldRetry = (error: unknown): boolean =>
    isOutage(error) && !closing.aborted && performance.now() < giveUpAt;
  try {
    // Nearly every operation succeeds at once, and need not pay for setting up its retries.
    return await attempt();
  } catch (error) {
    if (!shouldRetry(error)) throw error;
    const backoff = { retries: Number.POSITIVE_INFINITY, minTimeout: 50, maxTimeout: 500 };
    return pRetry(attempt, { ...backoff, shouldRetry: (failed) => shouldRetry(failed.error) });
  }
}

/** The driver never settles an operation whose socket times out while it is still being sent. */
function bounded<Result>(attempt: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new mongo.MongoNetworkError('MongoDB did not reply in time'));
    const timer = setTimeout(giveUp, ATTEMPT_MS).unref();
    void attempt.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
