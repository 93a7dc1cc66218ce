import type { Dialect, LogEvent } from '../dialect.ts';
import { asAmount, asFields, asString, type Fields, isFields } from '../json.ts';
import { apiErrorIn, assistantEvents, userEvents } from './claude-messages.ts';

const SESSION_KEYS = ['parentUuid', 'isSidechain', 'sessionId'];
const TURN_GOES_ON = new Set<unknown>(['tool_use', 'pause_turn', 'max_tokens']);

/** The transcripts under `~/.claude/projects`. They hold no result, so the ending is inferred. */
export const claudeSession: Dialect = {
  name: 'claude-session',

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
  if (record.type !== 'assistant') return [];

  const trouble = apiErrorIn(record);
  if (trouble) return [{ type: 'failed', trouble }];
  const message = asFields(record.message);
  // Such as "No response requested.", which the CLI adds on resuming a turn that was cut short.
  if (message.model === '<synthetic>') return [];

  const events = assistantEvents(record, main);
  const goesOn = TURN_GOES_ON.has(message.stop_reason) || record.isAbortedMidStream === true;
  if (events.at(-1)?.type === 'text' && !goesOn) events.push({ type: 'completed' });
  const cost_usd = asAmount(record.costUSD);
  if (cost_usd !== undefined) events.push({ type: 'usage', usage: { cost_usd }, running: [] });
  return events;
}
