import type { Reason, Tokens } from '@debrief/shared/task';
import type { Dialect, LogEvent, Todo } from '../dialect.ts';
import { asAmount, asFields, asList, asString, type Fields, textOf } from '../json.ts';

/** A line that the runner's bridge prints for an agent that speaks the Agent Client Protocol. */
export type AcpRecord =
  | { acp: 'session'; session_id: string }
  | { acp: 'text' | 'thought'; text: string }
  | { acp: 'tool_call'; id: string; name: string; input: unknown }
  | { acp: 'tool_result'; id: string; output: string; failed: boolean }
  /** A tool is still at work, so the agent has not stalled. */
  | { acp: 'tool_progress'; id: string }
  | { acp: 'plan'; todos: Todo[] }
  /** Of the whole session. */
  | { acp: 'cost'; usd: number }
  | { acp: 'end'; stop_reason: string; tokens?: Tokens }
  | { acp: 'error'; message: string; status?: number; reason?: Reason };

const STOP_REASONS = new Map<unknown, Reason>([
  ['max_turn_requests', 'max_turns'],
  ['cancelled', 'interrupted'],
]);
const ERROR_REASONS: Reason[] = ['auth', 'session_missing', 'agent_error'];

export const acpBridge: Dialect = {
  name: 'debrief-acp',
  recognises: (record) => typeof record.acp === 'string',
  decode: (record) => ({ events: eventsOf(record), session_id: asString(record.session_id) }),
};

function eventsOf(record: Fields): LogEvent[] {
  const id = textOf(record.id);
  switch (record.acp) {
    case 'session':
      return [{ type: 'prompt' }];
    case 'text':
      return [{ type: 'text', text: textOf(record.text), main: true, delta: true }];
    case 'tool_call':
      return [{ type: 'tool_call', id, name: textOf(record.name), input: record.input }];
    case 'tool_result':
      return [
        { type: 'tool_result', id, output: textOf(record.output), failed: record.failed === true },
      ];
    case 'plan': {
      const todos = asList(record.todos).map(asFields);
      return [
        {
          type: 'todos',
          todos: todos.map((todo) => ({ text: textOf(todo.text), open: todo.open === true })),
        },
      ];
    }
    case 'cost':
      return [{ type: 'usage', usage: { cost_usd: asAmount(record.usd) }, running: ['cost_usd'] }];
    case 'end':
      return [{ type: 'usage', usage: { tokens: tokensIn(record) }, running: [] }, ending(record)];
    case 'error': {
      const reason = ERROR_REASONS.find((known) => known === record.reason);
      const report = { reason, message: textOf(record.message), status: asAmount(record.status) };
      return [{ type: 'failed', report }];
    }
    default:
      return [];
  }
}

/** Only `end_turn` is a finished turn. A reply that was cut off or refused is never done. */
function ending({ stop_reason }: Fields): LogEvent {
  if (stop_reason === 'end_turn') return { type: 'completed' };
  const reason = STOP_REASONS.get(stop_reason) ?? 'agent_error';
  return {
    type: 'failed',
    report: { reason, message: `It stopped with "${textOf(stop_reason)}".` },
  };
}

function tokensIn({ tokens }: Fields): Tokens | undefined {
  if (!tokens) return undefined;
  const { input, output } = asFields(tokens);
  return { input: asAmount(input) ?? 0, output: asAmount(output) ?? 0 };
}
