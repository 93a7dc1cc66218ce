// Every error leaves as an RFC 9457 problem.
import { STATUS_CODES } from 'node:http';
import { hasCode } from '@debrief/shared/util';
import { isOutage } from '@debrief/shared/store';
import type { Problem } from '@debrief/shared/task';
import type { ErrorRequestHandler, RequestHandler } from 'express';
import { logFailure } from '../log-failure.ts';
import { logOf } from './request-id.ts';

export type FieldError = NonNullable<Problem['errors']>[number];

/** Clients branch on these codes, so each keeps its meaning and its status. */
const STATUS = {
  invalid_request: 400,
  malformed_json: 400,
  answer_mismatch: 400,
  unauthorized: 401,
  cross_origin: 403,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  wrong_state: 409,
  question_not_open: 409,
  stale: 409,
  has_dependents: 409,
  name_taken: 409,
  expired: 410,
  precondition_failed: 412,
  too_large: 413,
  interactions_limit: 413,
  unsupported_media_type: 415,
  idempotency_mismatch: 422,
  too_many_failures: 429,
  internal_error: 500,
  unavailable: 503,
} as const;
type ProblemCode = keyof typeof STATUS;

export class ProblemError extends Error {
  readonly problem: Problem;

  constructor(code: ProblemCode, detail: string, errors?: FieldError[]) {
    super(detail);
    const status = STATUS[code];
    const title = STATUS_CODES[status] ?? code;
    this.problem = { type: 'about:blank', title, status, code, detail, errors };
  }
}

/** A problem that names the fields at fault, both as a list and in its detail. */
export function invalid(faults: FieldError[], code: ProblemCode = 'invalid_request'): ProblemError {
  const lines = faults.map(({ field, message }) => `${field}: ${message.replace(/\.?$/, '.')}`);
  return new ProblemError(code, lines.join(' '), faults);
}

export function noSuchTask(id: string): ProblemError {
  return new ProblemError('not_found', `There is no task ${id}. It may have been deleted.`);
}

export const noSuchRoute: RequestHandler = () => {
  throw new ProblemError('not_found', 'There is no such route. /api/openapi.json lists them all.');
};

export function replyWithProblem(): ErrorRequestHandler {
  return (error: unknown, req, res, _next) => {
    if (hasCode(error, 'ERR_STREAM_PREMATURE_CLOSE')) return;
    const { problem } = toProblem(error);
    if (problem.status >= 500 && !(error instanceof ProblemError)) {
      logFailure(logOf(res), `${req.method} ${req.path}`)(error);
    }
    // The status is already sent, so only a cut connection can tell the client that the body is short.
    if (res.headersSent) return void res.destroy();
    if (problem.status === 503) res.set('retry-after', '1');
    res.status(problem.status).type('application/problem+json').json(problem);
  };
}

function toProblem(error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  if (error instanceof URIError) {
    return invalid([{ field: 'path', message: 'is not valid percent-encoding' }]);
  }
  if (isOutage(error)) {
    return new ProblemError('unavailable', 'Debrief cannot reach MongoDB. Try again shortly.');
  }
  return new ProblemError(
    'internal_error',
    "Debrief met a fault of its own. The API's log has it.",
  );
}
