import type { Dialect, LogEvent } from '../dialect.ts';
import { asFields, asString, type Fields, textOf } from '../json.ts';
import { noticeEvents } from './codex-rollout.ts';

const SURE_SIGNS = new Set<unknown>(['session_configured', 'task_started', 'agent_message']);

/** `codex exec --json` as early versions printed it: a rollout's notices, each under `msg`. */
export const codexEarlyExec: Dialect = {
  name: 'codex-exec',
  recognises: (record) => SURE_SIGNS.has(asFields(record.msg).type),
  decode(record) {
    const notice = asFields(record.msg);
    return { events: eventsOf(notice), session_id: asString(notice.session_id) };
  },
};

function eventsOf(notice: Fields): LogEvent[] {
  const id = textOf(notice.call_id);
  switch (notice.type) {
    // These versions do not always print the end of a turn, so an agent message counts as one.
    case 'agent_message':
      return [{ type: 'text', text: textOf(notice.message), main: true }, { type: 'completed' }];
    case 'agent_reasoning':
      return [{ type: 'working' }];
    case 'exec_command_begin':
    case 'patch_apply_begin':
      return [{ type: 'tool_call', id, name: notice.type, input: notice }];
    case 'plan_update':
      return [{ type: 'tool_call', id, name: 'update_plan', input: notice }];
    default:
      return noticeEvents(notice);
  }
}
