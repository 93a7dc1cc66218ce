// The `assistant` and `user` records, which Claude Code's stdout and its transcripts share.
import type { Dialect, LogEvent, ErrorReport } from '../dialect.ts';
import { asAmount, asFields, asList, asString, type Fields, isFields, textOf } from '../json.ts';
import { parseQuestions } from '../questions.ts';

/** By `api_error`, which only newer versions give, or else by the coarser `error`. */
const ERROR_REASONS = new Map<unknown, ErrorReport['reason']>([
  ['org_disabled_credential', 'auth'],
  ['invalid_credential_header', 'auth'],
  ['long_context_credits_required', 'prompt_too_long'],
  ['tool_history_mismatch', 'session_missing'],
  ['rate_limit', 'rate_limit'],
  ['authentication_failed', 'auth'],
  ['oauth_org_not_allowed', 'auth'],
  ['cloud_credential_error', 'auth'],
  ['billing_error', 'billing'],
  ['server_error', 'api_error'],
  ['model_not_found', 'agent_error'],
]);

/** A reply that stopped for one of these is not the model's last word. */
const UNFINISHED_STOPS = new Map<unknown, string>([
  ['tool_use', 'It stopped at a tool call that never ran.'],
  ['pause_turn', 'Its turn was paused, and never resumed.'],
  ['max_tokens', 'Its last reply was cut off at the output limit.'],
  ['model_context_window_exceeded', 'Its last reply was cut off by a full context window.'],
  ['refusal', 'The model refused to go on.'],
]);

/** How the CLI asks for the rest of a reply that the output limit cut. */
const GO_ON = /^(?:Output token limit hit\. Resume|Your response was cut off because it exceeded)/;
const INTERRUPTION = '[Request interrupted by user';
/** What the CLI itself writes in the user's name. */
const INJECTED =
  /^\s*(?:<(?:local-command|command|bash|system|task|ide|user-prompt)[-_]|Caveat: The messages below|Stop hook feedback:)/;

export const SHORTCUTS: Pick<Dialect, 'bulk' | 'routine'> = {
  // "Task #1 created" numbers a to-do item, even if it is saved before the call that it answers.
  bulk: /^(?:\{"type": ?"stream_event"|(?!\{"type": ?"assistant"|.*"Task #).*?"role": ?"user", ?"content": ?\[\{"(?:tool_use_id"|type": ?"tool_result"))/,
  routine: {
    start: /^\{"type": ?"assistant"|"role": ?"assistant"/,
    unless: [
      'AskUser',
      'k_question',
      'k_user',
      'TodoWrite',
      'TaskCreate',
      'TaskUpdate',
      '<synthetic>',
      'ApiError',
      'USD',
    ],
  },
};

/** Such as an API error, or the output of a slash command. */
export function isSynthetic(record: Fields): boolean {
  return asFields(record.message).model === '<synthetic>';
}

function blocksOf(record: Fields): Fields[] {
  const { content } = asFields(record.message);
  return typeof content === 'string'
    ? [{ type: 'text', text: content }]
    : asList(content).filter(isFields);
}

export function assistantEvents(record: Fields, main: boolean): LogEvent[] {
  const events: LogEvent[] = [{ type: 'working' }];
  for (const block of blocksOf(record)) {
    if (block.type === 'text') events.push({ type: 'text', text: textOf(block.text), main });
    if (block.type === 'tool_use') {
      const id = asString(block.id) ?? '';
      events.push({ type: 'tool_call', id, name: asString(block.name) ?? '', input: block.input });
    }
  }
  return events;
}

/** The CLI reports a failed request as a message that it wrote in the model's name. */
export function apiErrorIn(record: Fields): ErrorReport | undefined {
  if (typeof record.error !== 'string' && record.isApiErrorMessage !== true) return undefined;
  return {
    reason: ERROR_REASONS.get(record.api_error) ?? ERROR_REASONS.get(record.error),
    message: textOf(blocksOf(record)),
    status: asAmount(record.api_error_status ?? record.apiErrorStatus),
    ...(asFields(record.api_error_params).limit_kind === 'model' && { model_only: true }),
  };
}

/** Why a reply with this `stop_reason` cannot end a turn. Undefined if it can. */
export function unfinishedStop(stopReason: unknown): ErrorReport | undefined {
  const message = UNFINISHED_STOPS.get(stopReason);
  return message === undefined ? undefined : { reason: 'agent_error', message };
}

export function userEvents(record: Fields): LogEvent[] {
  const blocks = blocksOf(record);
  const results = blocks.filter((block) => block.type === 'tool_result');
  if (results.length > 0) return results.flatMap((block) => resultEvents(block, record));
  if (record.isMeta || record.isSynthetic || record.isCompactSummary) {
    return GO_ON.test(textOf(blocks)) ? [{ type: 'cut' }] : [];
  }

  const text = textOf(blocks.filter((block) => !INJECTED.test(textOf(block))));
  if (text.startsWith(INTERRUPTION)) {
    return [{ type: 'failed', report: { reason: 'interrupted' } }];
  }
  return text.trim() ? [{ type: 'prompt', text }] : [];
}

function resultEvents(block: Fields, record: Fields): LogEvent[] {
  const id = asString(block.tool_use_id) ?? '';
  const failed = block.is_error === true;
  const result: LogEvent = { type: 'tool_result', id, output: textOf(block.content), failed };
  const details = asFields(record.tool_use_result ?? record.toolUseResult);
  if (failed || !isFields(details.answers)) return [result];
  const question = parseQuestions(id, details);
  return [{ type: 'answered', id, question, answers: details.answers }, result];
}
