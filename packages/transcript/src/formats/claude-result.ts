import type { Reason, Tokens } from '@debrief/shared/task';
import type { LogEvent, ErrorReport } from '../dialect.ts';
import { asAmount, asFields, asList, asString, errorText, type Fields, isFields } from '../json.ts';
import { parseQuestions } from '../questions.ts';
import { addTokens } from '../usage.ts';
import { unfinishedStop } from './claude-messages.ts';

/** By `startup_failure_reason`, `subtype` or `terminal_reason`. */
const REASONS = new Map<unknown, Reason>([
  ['resume_target_not_found', 'session_missing'],
  ['tool_deferred_unavailable', 'session_missing'],
  ['error_max_turns', 'max_turns'],
  ['max_turns', 'max_turns'],
  ['error_max_budget_usd', 'budget'],
  ['budget_exhausted', 'budget'],
  ['prompt_too_long', 'prompt_too_long'],
  ['blocking_limit', 'prompt_too_long'],
  ['aborted_tools', 'interrupted'],
  ['aborted_streaming', 'interrupted'],
]);

const RESULT_KEYS = ['subtype', 'is_error', 'total_cost_usd'];

/** Early versions gave these as the text of a result, and did not set `is_error`. */
const UNFLAGGED_ERROR = /^(?:Claude AI usage limit reached\|\d|API Error: \d{3} \{)/;

/** Other CLIs and Claude's own workflows write records of type `result` too. */
export function isResult(record: Fields): boolean {
  if (record.type !== 'result') return false;
  return typeof record.result === 'string' || RESULT_KEYS.some((key) => key in record);
}

export function resultEvents(result: Fields): LogEvent[] {
  const denials = asList(result.permission_denials).map(
    (denial): LogEvent => ({ type: 'denied', tool: asString(asFields(denial).tool_name) ?? '' }),
  );
  return [usageEvent(result), ...denials, ...endingEvents(result)];
}

function endingEvents(result: Fields): LogEvent[] {
  const deferred = asFields(result.deferred_tool_use);
  const question = parseQuestions(asString(deferred.id), asFields(deferred.input));
  if (question) return [{ type: 'asked', question, waits: true }, { type: 'completed' }];

  const report = errorIn(result);
  if (report) return [{ type: 'failed', report }];
  return [{ type: 'recap', text: asString(result.result) ?? '' }, { type: 'completed' }];
}

/** `subtype: "success"` alone proves nothing: failed requests carry it too. */
function errorIn(result: Fields): ErrorReport | undefined {
  const text = asString(result.result) ?? '';
  const reason =
    REASONS.get(result.startup_failure_reason) ??
    REASONS.get(result.subtype) ??
    REASONS.get(result.terminal_reason);
  if (isFields(result.deferred_tool_use)) {
    const tool = asString(result.deferred_tool_use.name) ?? 'a tool';
    return { reason: 'agent_error', message: `A hook deferred a call to ${tool}.` };
  }
  const flagged = result.is_error === true || asString(result.subtype)?.startsWith('error');
  if (!reason && !flagged && !UNFLAGGED_ERROR.test(text)) {
    // With `--json-schema`, the result itself is given by a tool call.
    return result.structured_output ? undefined : unfinishedStop(result.stop_reason);
  }

  const errors = [result.error, ...asList(result.errors)]
    .flatMap((error) => errorText(error) ?? [])
    .filter((error) => !error.startsWith('[ede_diagnostic]'));
  return { reason, message: errors.join('\n') || text, status: asAmount(result.api_error_status) };
}

/** `modelUsage` covers the whole session, sub-agents included; `usage` only this result. */
export function usageEvent(result: Fields): LogEvent {
  const cost_usd = asAmount(
    result.total_cost_usd ?? result.totalCostUSD ?? result.total_cost ?? result.cost_usd,
  );
  const models = Object.values(asFields(result.modelUsage)).filter(isFields);
  if (models.length > 0) {
    const tokens = models.map(modelTokens).reduce(addTokens);
    return { type: 'usage', usage: { cost_usd, tokens }, running: ['cost_usd', 'tokens'] };
  }
  const tokens = isFields(result.usage) ? requestTokens(result.usage) : undefined;
  return { type: 'usage', usage: { cost_usd, tokens }, running: ['cost_usd'] };
}

function modelTokens(usage: Fields): Tokens {
  return requestTokens({
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_input_tokens: usage.cacheReadInputTokens,
    cache_creation_input_tokens: usage.cacheCreationInputTokens,
  });
}

/** Cached tokens count as input too, as they do for the other CLIs. */
function requestTokens(usage: Fields): Tokens {
  const count = (key: string): number => asAmount(usage[key]) ?? 0;
  const cached = count('cache_read_input_tokens');
  return {
    input: count('input_tokens') + count('cache_creation_input_tokens') + cached,
    output: count('output_tokens'),
    ...(cached > 0 && { cached }),
  };
}
