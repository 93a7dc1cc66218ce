import type { Dialect, LogEvent, ToolCall } from '../dialect.ts';
import { asFields, asList, asString, errorText, type Fields, textOf } from '../json.ts';
import { parseListedQuestions, questionInCall } from '../questions.ts';
import { parseTokens } from '../usage.ts';

const EVENT_TYPE = /^(?:thread|turn|item)\.(?:started|updated|completed|failed)$/;

/** `codex exec --json`. */
export const codexExec: Dialect = {
  name: 'codex-exec',
  bulk: /^\{"type": ?"item\.completed".*"aggregated_output": ?"[^"]/,
  routine: {
    start: /^\{"type": ?"item\..*"type": ?"(?:agent_message|reasoning|command_execution)"/,
    unless: ['final_answer', 'declined'],
  },
  recognises: (record) => EVENT_TYPE.test(asString(record.type) ?? ''),
  decode: (record) => ({ events: eventsOf(record), session_id: asString(record.thread_id) }),
};

function eventsOf(record: Fields): LogEvent[] {
  switch (record.type) {
    case 'turn.started':
      return [{ type: 'prompt' }];
    case 'item.started':
    case 'item.updated':
    case 'item.completed':
      return itemEvents(asFields(record.item), record.type);
    case 'turn.completed': {
      const tokens = parseTokens(record.usage, 'cached_input_tokens');
      return [{ type: 'usage', usage: { tokens }, running: ['tokens'] }, { type: 'completed' }];
    }
    case 'turn.failed':
      return [{ type: 'failed', report: { message: errorText(record.error) } }];
    case 'error': {
      const message = textOf(record.message);
      const recoverable = message.startsWith('Reconnecting') || record.fatal === false;
      return [{ type: 'error', report: { message }, recoverable }];
    }
    default:
      return [];
  }
}

function itemEvents(item: Fields, stage: string): LogEvent[] {
  const kind = item.type ?? item.item_type;
  if (kind === 'todo_list') {
    const todos = asList(item.items)
      .map(asFields)
      .map((todo) => ({ text: textOf(todo), open: todo.completed !== true }));
    return [{ type: 'todos', todos }];
  }
  if (stage === 'item.updated') return [];
  const done = stage === 'item.completed';

  switch (kind) {
    case 'agent_message':
    case 'assistant_message':
      return done ? messageEvents(item) : [];
    case 'command_execution':
      if (!done) return [call(item, 'shell', { command: item.command })];
      return [
        result(item, item.aggregated_output ?? item.output),
        ...(item.status === 'declined' ? [{ type: 'denied', tool: 'shell' } as const] : []),
      ];
    case 'mcp_tool_call':
      return done ? mcpResultEvents(item) : [mcpCall(item.id, item)];
    // Not every version announces the start of these two.
    case 'file_change':
      return done ? [call(item, 'apply_patch', { changes: item.changes }), result(item, '')] : [];
    case 'web_search':
      return done ? [call(item, 'web_search', { query: item.query }), result(item, '')] : [];
    default:
      return [];
  }
}

/** The built-in question tool prints as a final answer, but unlike one it does not end the turn. */
function messageEvents(item: Fields): LogEvent[] {
  const text = textOf(item.text);
  const said: LogEvent = { type: 'text', text, main: true };
  const question = item.phase === 'final_answer' && parseListedQuestions(text);
  return question ? [said, { type: 'maybe_asked', question }] : [said];
}

export function mcpCall(id: unknown, { server, tool, arguments: input }: Fields): ToolCall {
  return {
    type: 'tool_call',
    id: textOf(id),
    name: `mcp__${textOf(server)}__${textOf(tool)}`,
    input,
  };
}

/** The item is whole, so a question is not lost with the line that announced it. */
function mcpResultEvents(item: Fields): LogEvent[] {
  const returned = result(item, errorText(item.error) ?? asFields(item.result).content);
  const asked = questionInCall(mcpCall(item.id, item));
  return asked ? [{ type: 'asked', ...asked }, returned] : [returned];
}

function call(item: Fields, name: string, input: unknown): LogEvent {
  return { type: 'tool_call', id: textOf(item.id), name, input };
}

function result(item: Fields, output: unknown): LogEvent {
  const failed = item.status === 'failed' || item.status === 'declined';
  return { type: 'tool_result', id: textOf(item.id), output: textOf(output), failed };
}
