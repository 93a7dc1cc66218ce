// The errors that come with no code of their own, in the words of the CLIs and their providers.
// Each is a whole phrase: a lone word such as "billing" or "api_key" also turns up in hints, links
// and the names of variables.
import type { Reason } from '@debrief/shared/task';

export interface KnownError {
  reason: Reason;
  /** In place of the reason's usual advice. */
  advice?: string;
  /** The account's other models still work. */
  model_only?: true;
}

const RAISE_CAP = 'Raise the cap, then lift the hold on the Runners page, or wait for its end.';

/** The first that fits applies. */
const KNOWN: [phrases: RegExp[], error: KnownError][] = [
  [
    [
      /No conversation found|No deferred tool marker found/,
      /no rollout found|thread\/resume failed/i,
      /Invalid session identifier|Error resuming session/,
      // The provider refuses the stored history, as it will each time that it is sent.
      /invalid_encrypted_content|encrypted content .{0,200}could not be (?:verified|decrypted)/i,
      /No tool (?:output|call) found for|Item with id '\w+' not found/,
      /Invalid `(?:signature|data)` in `\w*thinking` block|`thinking` .{0,80}cannot be modified/,
      /`tool_use` ids (?:were found without|must be unique)|unexpected `tool_use_id`/,
      /due to tool use concurrency issues/,
      /Corrupted thought signature|missing a thought_signature|number of function response parts/,
    ],
    { reason: 'session_missing' },
  ],
  [
    [/(?:usage credits|extra usage) (?:is |are )?required for (?:1M|long) context/i],
    { reason: 'prompt_too_long', advice: 'Add usage credits, or retry with another agent.model.' },
  ],
  [
    [
      /(?:prompt|input) is too long|context_length_exceeded|maximum context length/i,
      /ran out of room in the model|exceeds the context window|reached its context window limit/,
      /input token count .{0,40}exceeds/,
    ],
    { reason: 'prompt_too_long' },
  ],
  [
    // It comes as a 429, but one request is over the allowance of a whole minute, so no wait helps.
    [/Request too large for \S+ in organization/],
    { reason: 'prompt_too_long' },
  ],
  [
    // These come as a 403, but the login is good, and other tasks can go on.
    [/does not have access to model|Your input was flagged/],
    { reason: 'agent_error' },
  ],
  [
    [/Reached max(?:imum)? (?:session |number of )?turns|Maximum session turns exceeded/i],
    { reason: 'max_turns' },
  ],
  [[/Exceeded USD budget/], { reason: 'budget' }],
  [
    [/Missing environment variable: `/],
    { reason: 'auth', advice: 'Set it on the runner, and name it in DEBRIEF_PASS_ENV.' },
  ],
  [
    [/belongs to a disabled organization|organization has been disabled/i],
    { reason: 'auth', advice: 'Give the CLI a key or a login of an organization that is active.' },
  ],
  [
    [
      /\b(?:hit|reached|exceeded) .{0,40}\bspend(?:ing)? (?:cap|limit)\b/i,
      /\b(?:spend(?:ing)? (?:cap|limit)|Billing hard limit)\b.{0,40}\b(?:reached|exceeded)/i,
      /reached your specified .{0,24}usage limits/,
    ],
    { reason: 'billing', advice: RAISE_CAP },
  ],
  // Before the rate limits, since Gemini adds its hint about those to this 429 too.
  [[/prepayment credits are depleted/], { reason: 'billing' }],
  [
    [
      /hit your (?:Opus|Sonnet) limit|(?:Opus|Sonnet) weekly limit reached/,
      /hit your usage limit for \S/,
      /exhausted your (?:daily quota|capacity) on this model/,
    ],
    { reason: 'rate_limit', model_only: true },
  ],
  [
    [
      /(?:usage|5-hour|session|weekly) limit reached|hit your .{0,24}limit|out of (?:extra )?usage/i,
      /RESOURCE_EXHAUSTED|Resource (?:has been )?exhausted|Quota exceeded for (?:quota )?metric/,
      /Rate limit (?:reached|exceeded)|Too Many Requests|rate_limit_(?:error|exceeded)/i,
      // Gemini adds "To increase your limits…" to every 429, even one that also mentions billing.
      /Please retry in \d|To increase your limits, request a quota increase/,
    ],
    { reason: 'rate_limit' },
  ],
  [
    [
      /Credit balance is too low|insufficient[ _](?:quota|credits?|funds|balance)/i,
      /check your plan and billing details|workspace is out of credits/i,
      /To use Codex with your ChatGPT plan|Your account is not active, please check your billing/,
    ],
    { reason: 'billing' },
  ],
  [
    [
      /(?:Invalid|Incorrect) API key|API key (?:not valid|invalid|expired)|API_KEY_INVALID/i,
      /Not logged in|Please run \/login|Failed to authenticate|Invalid auth token/,
      /access token could not be refreshed|OAuth token (?:has expired|(?:has been )?revoked)/,
      /authentication token has been invalidated|refresh token was already used/,
      /had invalid (?:authentication )?credentials|UNAUTHENTICATED|authentication_error/,
      /Please set an Auth method|you must specify the GEMINI_API_KEY|Manual authorization is required/,
    ],
    { reason: 'auth' },
  ],
];

/** The provider was not reached, or broke off. These often wrap a more exact error, so come last. */
const TRANSPORT = [
  /\bOverloaded\b|experiencing high demand|model is (?:at capacity|overloaded)/i,
  /Internal server error|internal error (?:has occurred|encountered)|service is currently unavailable/i,
  /stream disconnected|error sending request|Connection (?:error|failed)|Unable to connect to API/i,
  /Request timed out|fetch failed|Invalid stream:/i,
  /\b(?:ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENOTFOUND|EAI_AGAIN)\b/,
];

export function findKnownError(message: string): KnownError | undefined {
  return KNOWN.find(([phrases]) => phrases.some((phrase) => phrase.test(message)))?.[1];
}

export function isTransportError(message: string): boolean {
  return TRANSPORT.some((phrase) => phrase.test(message));
}
