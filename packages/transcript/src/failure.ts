import { cutText, type Failure, type Reason } from '@debrief/shared/task';
import type { ErrorReport } from './dialect.ts';
import { findReset } from './reset.ts';

const MESSAGE_BYTES = 2000;

/** For errors that come with no code. The first that fits applies. */
const CUES: [Reason, RegExp][] = [
  ['session_missing', /no conversation found|no rollout found|invalid session identifier/i],
  [
    'prompt_too_long',
    /(?:prompt|input) is too long|context[ _](?:window|length)|input token count/i,
  ],
  // Google mentions billing in its rate-limit errors too, so "retry in 20s" is looked for first.
  ['rate_limit', /usage[ _]limit|resource[ _](?:has been )?exhausted|(?:retry|try again) in \d/i],
  [
    'billing',
    /credit balance|insufficient[ _](?:quota|credit|funds|balance)|out of credits|billing|payment required/i,
  ],
  [
    'rate_limit',
    /rate[ _-]?limit|too many requests|limit reached|hit your .{0,24}limit|quota|exhausted your/i,
  ],
  [
    'auth',
    /unauthori[sz]ed|unauthenticated|authentication|credentials|api[ _-]key|not logged in|\/login|(?:log|sign) in again|token.{0,24}(?:expired|revoked)/i,
  ],
  ['max_turns', /max(?:imum)? (?:session |number of )?turns/i],
];
const TRANSIENT =
  /overloaded|high demand|at capacity|(?:server|internal)[ _]error|unavailable|timed? ?out|disconnected|connection|network|fetch failed|error sending request|ECONN|ENOTFOUND|EAI_AGAIN|invalid stream/i;
const STATUS = /(?:status|code|error|http)[\s":(]{1,4}([45]\d\d)\b/i;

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
  const reason =
    report.reason ?? earlier.reason ?? reasonFor(message, report.status ?? earlier.status);
  const [what, advice] = EXPLANATIONS[reason] ?? ['The agent failed', 'Read its log, then retry.'];
  const reset =
    reason === 'rate_limit' ? (earlier.resets_at ?? findReset(message, new Date())) : undefined;
  // Null for a number that is no date.
  const retry_at: string | null = new Date(reset ?? Number.NaN).toJSON();
  return {
    outcome: 'failed',
    reason,
    error: message ? `${what}: ${message}\n${advice}` : `${what}. ${advice}`,
    ...(retry_at && { retry_at }),
  };
}

function reasonFor(message: string, status = Number(STATUS.exec(message)?.[1])): Reason {
  if (status === 401) return 'auth';
  if (status === 402) return 'billing';
  if (status >= 500) return 'api_error';
  const [cued] = CUES.find(([, cue]) => cue.test(message)) ?? [];
  if (cued) return cued;
  if (status === 403) return 'auth';
  if (status === 413) return 'prompt_too_long';
  if (status === 429) return 'rate_limit';
  return status === 408 || TRANSIENT.test(message) ? 'api_error' : 'agent_error';
}
