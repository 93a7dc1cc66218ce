import type { Reason } from '@debrief/shared/task';
import type { Dialect, LogEvent } from '../dialect.ts';
import { asFields, asString, errorText, type Fields, isFields, textOf } from '../json.ts';
import { parseTokens } from '../usage.ts';

const REASONS = new Map<unknown, Reason>([
  ['FatalTurnLimitedError', 'max_turns'],
  ['FatalAuthenticationError', 'auth'],
  ['FatalCancellationError', 'interrupted'],
  ['TerminalQuotaError', 'rate_limit'],
  ['RetryableQuotaError', 'rate_limit'],
]);

/** Gemini stops after each of these notices, and then reports a success. */
const STOPS = new Map<unknown, Reason>([
  ['Loop detected, stopping execution', 'agent_error'],
  ['Maximum session turns exceeded', 'max_turns'],
]);

/** `gemini -o stream-json`. */
export const geminiStream: Dialect = {
  name: 'gemini-stream-json',
  bulk: /^\{"type": ?"tool_result".*"status": ?"success"/,

  recognises(record) {
    if (record.type === 'init') return 'session_id' in record;
    if (record.type === 'message') return 'role' in record && typeof record.content === 'string';
    if (record.type === 'result') return 'status' in record && isFields(record.stats);
    return record.type === 'tool_use' && 'tool_id' in record;
  },

  decode: (record) => ({
    events: eventsOf(record),
    session_id: asString(record.session_id),
    timestamp: asString(record.timestamp),
  }),
};

function eventsOf(record: Fields): LogEvent[] {
  const id = textOf(record.tool_id);
  switch (record.type) {
    case 'init':
      return [{ type: 'working' }];
    case 'message':
      return messageEvents(record);
    case 'tool_use':
      return [{ type: 'tool_call', id, name: textOf(record.tool_name), input: record.parameters }];
    case 'tool_result': {
      const output = asString(record.output) ?? errorText(record.error) ?? '';
      const result: LogEvent = {
        type: 'tool_result',
        id,
        output,
        failed: record.status === 'error',
      };
      if (asFields(record.error).type !== 'policy_violation') return [result];
      // A call's id starts with its tool's name.
      return [result, { type: 'denied', tool: id.split(/__|-\d/, 1).join('') }];
    }
    case 'error': {
      const message = errorText(record);
      const reason = STOPS.get(message);
      if (reason) return [{ type: 'failed', report: { reason, message } }];
      return [{ type: 'error', report: { message }, recoverable: record.severity === 'warning' }];
    }
    case 'result':
      return resultEvents(record);
    default:
      return [];
  }
}

function messageEvents(message: Fields): LogEvent[] {
  const text = textOf(message.content);
  if (message.role === 'user') return [{ type: 'prompt', text }];
  if (message.role !== 'assistant') return [];
  return [{ type: 'text', text, main: true, ...(message.delta === true && { delta: true }) }];
}

function resultEvents(result: Fields): LogEvent[] {
  const tokens = parseTokens(result.stats, 'cached');
  const usage: LogEvent = { type: 'usage', usage: { tokens }, running: [] };
  if ((result.status ?? 'success') === 'success') return [usage, { type: 'completed' }];
  const reason = REASONS.get(asFields(result.error).type);
  return [usage, { type: 'failed', report: { reason, message: errorText(result.error) } }];
}
