import { ApiError, UnreachableError } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { isCutOff } from './client/outage.ts';

/** Plain words for any failure that a user can mend. Only a bug shows its stack. */
export function explainFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof UnreachableError) {
    return `${error.message} Start it with \`debrief up\`, or set DEBRIEF_URL.`;
  }
  if (error instanceof ApiError && error.problem.status === 401) {
    return 'Debrief refused the token. Set DEBRIEF_TOKEN to one that it was started with, or ask an admin for a new one.';
  }
  if (isCutOff(error))
    return 'The connection to Debrief was lost before its reply was whole. Try again.';
  const expected = error instanceof UserError || error instanceof ApiError || 'syscall' in error;
  return expected ? error.message : (error.stack ?? error.message);
}

/** A command line that makes no sense. It exits with 2, where other errors exit with 1. */
export class UsageError extends UserError {}
