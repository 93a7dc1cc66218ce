import { cutText, type Failure, type Reason } from '@debrief/shared/task';
import type { ErrorReport } from './dialect.ts';
import { findKnownError, isTransportError } from './known-errors.ts';
import { findReset } from './reset.ts';

const MESSAGE_BYTES = 2000;

/** "API Error: 429", "last status: 429" or `"code": 429`, but not "exit code 401" or "line 500". */
const STATUS = /(?:API Error|status(?: code)?|"code"|HTTP)[\s":(]{1,4}([45]\d\d)\b/i;
const STATUS_REASONS = new Map<number, Reason>([
  [401, 'auth'],
  [402, 'billing'],
  [403, 'auth'],
  [408, 'api_error'],
  [413, 'prompt_too_long'],
  [429, 'rate_limit'],
]);

const EXPLANATIONS: Partial<Record<Reason, [what: string, advice: string]>> = {
  rate_limit: ['The provider is limiting this account', 'Wait for the limit to reset.'],
  auth: ['The provider refused the login', 'Log the CLI in again, or give it a valid API key.'],
  billing: ['The account has no credit', 'Add credit, or check its plan.'],
  api_error: ['The provider could not be reached, or failed', 'Try again later.'],
  prompt_too_long: ['The conversation is too long for the model', 'Shorten or split the task.'],
  max_turns: ['The agent reached its limit of turns', 'Raise the limit, then retry.'],
  budget: ['The agent spent its budget', 'Raise agent.max_budget_usd, then retry.'],
  session_missing: ['The conversation could not be resumed', 'It has to start afresh.'],
  interrupted: ['The agent was interrupted', 'Retry, or tell it to continue.'],
};

export const NO_RESULT: Failure = {
  outcome: 'incomplete',
  reason: 'interrupted',
  error: 'The output stops before the agent gave a result. Retry, or tell it to continue.',
};

/**
 * Gives a failure its reason and advice. What `report` leaves out, such as the HTTP status, is
 * taken from the error that the log showed just before it.
 */
export function toFailure(report: ErrorReport, earlier: ErrorReport = {}): Failure {
  const message = cutText((report.message || earlier.message || '').trim(), MESSAGE_BYTES, '…');
  const status = report.status ?? earlier.status ?? Number(STATUS.exec(message)?.[1]);
  const known = findKnownError(message);
  const reason = reasonFor(report.reason ?? earlier.reason, known?.reason, status, message);
  const [what, usual] = EXPLANATIONS[reason] ?? ['The agent failed', 'Read its log, then retry.'];
  const advice = (known?.reason === reason && known.advice) || usual;

  const isLimit = reason === 'rate_limit';
  const named = isLimit || reason === 'billing' ? findReset(message, new Date()) : undefined;
  const reset = isLimit ? (earlier.resets_at ?? named) : named;
  // Null for a number that is no date.
  const retry_at: string | null = new Date(reset ?? Number.NaN).toJSON();
  const model_only = isLimit && (report.model_only || earlier.model_only || known?.model_only);
  return {
    outcome: 'failed',
    reason,
    error: message ? `${what}: ${message}\n${advice}` : `${what}. ${advice}`,
    ...(retry_at && { retry_at }),
    ...(model_only && { model_only }),
  };
}

/** The CLI's code decides, then its exact words, then the HTTP status. The rest is `agent_error`. */
function reasonFor(
  coded: Reason | undefined,
  known: Reason | undefined,
  status: number,
  message: string,
): Reason {
  // The CLIs call every 429 a rate limit, also a monthly spending cap, which no short wait mends.
  if (coded) return coded === 'rate_limit' ? (known ?? coded) : coded;
  if (status >= 500) return 'api_error';
  const found = known ?? STATUS_REASONS.get(status);
  return found ?? (isTransportError(message) ? 'api_error' : 'agent_error');
}
