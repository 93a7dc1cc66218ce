import type { Dialect, LogEvent } from '../dialect.ts';
import { asAmount, asFields, asString, type Fields, isFields } from '../json.ts';
import {
  apiErrorIn,
  assistantEvents,
  isSynthetic,
  SHORTCUTS,
  unfinishedStop,
  userEvents,
} from './claude-messages.ts';
import { isResult, resultEvents, usageEvent } from './claude-result.ts';

const SESSION_KEYS = ['parentUuid', 'isSidechain', 'sessionId'];

/** The transcripts under `~/.claude/projects`. A turn there ends with its last words. */
export const claudeSession: Dialect = {
  name: 'claude-session',
  ...SHORTCUTS,

  recognises: (record) =>
    (record.type === 'user' || record.type === 'assistant') &&
    isFields(record.message) &&
    SESSION_KEYS.some((key) => key in record),

  decode(record) {
    const nested = record.isSidechain === true;
    return {
      events: eventsOf(record, !nested),
      nested,
      message_id: asString(asFields(record.message).id),
      session_id: asString(record.sessionId),
      timestamp: asString(record.timestamp),
    };
  },
};

function eventsOf(record: Fields, main: boolean): LogEvent[] {
  if (record.type === 'user') return userEvents(record);
  if (record.type === 'assistant') return replyEvents(record, main);
  if (record.type === 'cost-state') return [usageEvent(record)];
  return isResult(record) ? resultEvents(record) : [];
}

function replyEvents(record: Fields, main: boolean): LogEvent[] {
  const report = apiErrorIn(record);
  if (report) return [{ type: 'failed', report }];
  // Such as "No response requested.", which the CLI adds on resuming a turn that was cut short.
  if (isSynthetic(record)) return [];

  const events = assistantEvents(record, main);
  const { stop_reason } = asFields(record.message);
  const goesOn = unfinishedStop(stop_reason) || record.isAbortedMidStream === true;
  if (events.at(-1)?.type === 'text' && !goesOn) events.push({ type: 'completed' });
  const cost_usd = asAmount(record.costUSD);
  if (cost_usd !== undefined) events.push({ type: 'usage', usage: { cost_usd }, running: [] });
  return events;
}
