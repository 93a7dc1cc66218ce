import type { Dialect, LogEvent } from '../dialect.ts';
import {
  asFields,
  asList,
  asString,
  errorText,
  type Fields,
  isFields,
  parseJson,
  textOf,
} from '../json.ts';
import { parseTokens } from '../usage.ts';
import { mcpCall } from './codex.ts';

const RECORD_TYPES = new Set<unknown>([
  'session_meta',
  'turn_context',
  'response_item',
  'event_msg',
]);
/** What the CLI itself writes in the user's name. */
const INJECTED =
  /^\s*(?:<\/?(?:environment_context|user_(?:instructions|action|shell_command)|turn_aborted|subagent_notification|recommended_plugins|skill|image)\b|# AGENTS\.md instructions)/;

/** The files under `~/.codex/sessions`. */
export const codexRollout: Dialect = {
  name: 'codex-rollout',
  bulk: /"payload": ?\{"type": ?"(?:function_call_output|custom_tool_call_output|exec_command_end)"/,

  // Early versions wrote the items bare, with no envelope.
  recognises: (record) =>
    (RECORD_TYPES.has(record.type) && isFields(record.payload)) || record.record_type === 'state',

  decode(record) {
    const payload = isFields(record.payload) ? record.payload : record;
    return {
      events: record.type === 'event_msg' ? noticeEvents(payload) : itemEvents(payload),
      session_id: record.type === 'session_meta' ? asString(payload.id) : undefined,
      timestamp: asString(record.timestamp),
    };
  },
};

/** The conversation as the model saw it. */
function itemEvents(item: Fields): LogEvent[] {
  const id = textOf(item.call_id);
  switch (item.type) {
    case 'message':
      return messageEvents(item);
    case 'reasoning':
      return [{ type: 'working' }];
    case 'function_call':
    case 'custom_tool_call':
    case 'local_shell_call':
    case 'web_search_call': {
      const name = [item.namespace, item.name].flatMap((part) => asString(part) ?? []).join('__');
      const input = typeof item.arguments === 'string' ? parseJson(item.arguments) : item.input;
      return [{ type: 'tool_call', id, name, input }];
    }
    case 'function_call_output':
    case 'custom_tool_call_output': {
      const output = textOf(item.output);
      const answers = output.startsWith('{"answers"') && asFields(parseJson(output)).answers;
      if (isFields(answers)) return [{ type: 'answered', id, answers }];
      return [{ type: 'tool_result', id, output, failed: false }];
    }
    default:
      return [];
  }
}

function messageEvents(message: Fields): LogEvent[] {
  if (message.role === 'assistant') {
    const said: LogEvent = { type: 'text', text: textOf(message.content), main: true };
    return message.phase === 'commentary' ? [said] : [said, { type: 'completed' }];
  }
  if (message.role !== 'user') return [];
  const text = textOf(asList(message.content).filter((part) => !INJECTED.test(textOf(part))));
  return text.trim() ? [{ type: 'prompt', text }] : [];
}

/** What the CLI showed. Most of it repeats the conversation. */
export function noticeEvents(notice: Fields): LogEvent[] {
  switch (notice.type) {
    case 'task_started':
      return [{ type: 'working' }];
    case 'agent_message':
      return [{ type: 'recap', text: textOf(notice.message) }];
    // A model that calls its tools from a script leaves no other trace of them.
    case 'mcp_tool_call_end':
      return [mcpCall(notice.call_id, asFields(notice.invocation))];
    case 'item_completed': {
      const item = asFields(notice.item);
      return item.type === 'McpToolCall' ? [mcpCall(item.id, item)] : [];
    }
    case 'task_complete':
      return notice.error
        ? [{ type: 'failed', report: { message: errorText(notice.error) } }]
        : [{ type: 'recap', text: textOf(notice.last_agent_message) }, { type: 'completed' }];
    case 'turn_aborted':
      return [{ type: 'failed', report: { reason: 'interrupted' } }];
    case 'error':
      return [{ type: 'failed', report: { message: errorText(notice) } }];
    case 'token_count': {
      const tokens = parseTokens(asFields(notice.info).total_token_usage, 'cached_input_tokens');
      return [{ type: 'usage', usage: { tokens }, running: ['tokens'] }];
    }
    default:
      return [];
  }
}
