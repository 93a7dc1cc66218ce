import type { Dialect, LogEvent } from '../dialect.ts';
import { asAmount, asFields, asList, asString, type Fields, isFields } from '../json.ts';
import {
  apiErrorIn,
  assistantEvents,
  isSynthetic,
  SHORTCUTS,
  userEvents,
} from './claude-messages.ts';
import { isResult, resultEvents } from './claude-result.ts';

const TASK_ENDINGS = new Set<unknown>(['completed', 'failed', 'killed', 'stopped']);
const ONE_MODEL = /^seven_day_(?:opus|sonnet|haiku)$/;

/** `claude -p --output-format stream-json`, and the same records as one JSON value. */
export const claudeStream: Dialect = {
  name: 'claude-stream-json',
  aliases: { array: 'claude-json-array', object: 'claude-json-object' },
  ...SHORTCUTS,

  recognises(record) {
    if (record.type === 'assistant' || record.type === 'user') return isFields(record.message);
    if (record.type === 'system') return record.subtype === 'init';
    return isResult(record);
  },

  decode(record) {
    const nested = Boolean(record.parent_tool_use_id ?? record.isSidechain);
    return {
      events: eventsOf(record, !nested),
      nested,
      synthetic: isSynthetic(record),
      message_id: asString(asFields(record.message).id),
      session_id: asString(record.session_id),
      timestamp: asString(record.timestamp),
    };
  },
};

function eventsOf(record: Fields, main: boolean): LogEvent[] {
  switch (record.type) {
    case 'assistant': {
      const events = assistantEvents(record, main);
      const report = apiErrorIn(record);
      return report ? [...events, { type: 'error', report, recoverable: false }] : events;
    }
    case 'user':
      // On stdout only a result ends the turn.
      return userEvents(record).filter((event) => event.type !== 'failed');
    case 'result':
      return resultEvents(record);
    case 'system':
      return systemEvents(record);
    case 'rate_limit_event':
      return limitEvents(asFields(record.rate_limit_info));
    default:
      return [];
  }
}

function systemEvents(record: Fields): LogEvent[] {
  const id = asString(record.task_id) ?? '';
  switch (record.subtype) {
    case 'init':
      return [{ type: 'working' }];
    case 'background_tasks_changed': {
      const tasks = asList(record.tasks).map((task) => asString(asFields(task).task_id) ?? '');
      return [{ type: 'background', tasks }];
    }
    case 'task_started':
      return [{ type: 'background_task', id, running: record.is_backgrounded !== false }];
    case 'task_notification':
      return [{ type: 'background_task', id, running: false }];
    case 'task_updated':
      return TASK_ENDINGS.has(asFields(record.patch).status)
        ? [{ type: 'background_task', id, running: false }]
        : [];
    default:
      return [];
  }
}

/** A `rejected` rate-limit event does not end the run: the account may go on at extra cost. */
function limitEvents(limit: Fields): LogEvent[] {
  if (limit.status !== 'rejected' || limit.isUsingOverage === true) return [];
  const seconds = asAmount(limit.resetsAt);
  const resets_at = seconds ? seconds * 1000 : undefined;
  const model_only = ONE_MODEL.test(asString(limit.rateLimitType) ?? '');
  const report = { reason: 'rate_limit', resets_at, model_only } as const;
  return [{ type: 'error', report, recoverable: true }];
}
