import {
  ask,
  byRun,
  claudeRecord,
  finish,
  printRecords,
  shellTask,
} from '../support/shell-agent.ts';

export const QUESTION = 'Which database should I use?';

/** Asks once, then finishes each later run. */
export function askingTask(name: string) {
  const script = byRun(
    ask(QUESTION, ['Postgres', 'SQLite']),
    finish('Set up the **database**.'),
    finish('Added an index.'),
  );
  return { ...shellTask(script), name };
}

export function finishingTask(name: string, summary?: string) {
  return { ...shellTask(finish(summary)), name };
}

export function toolCall(id: string, name: string, input: object) {
  const content = [{ type: 'tool_use', id, name, input }];
  return { type: 'assistant', message: { role: 'assistant', content }, parent_tool_use_id: null };
}

export function toolResult(id: string, output: string) {
  const content = [{ type: 'tool_result', tool_use_id: id, content: output }];
  return { type: 'user', message: { role: 'user', content }, parent_tool_use_id: null };
}

/** A command that parks a `shell-claude` run on these items, as Claude Code does. */
export function askItems(...questions: object[]) {
  const call = { id: 'toolu_1', name: 'AskUserQuestion', input: { questions } };
  return printRecords(
    toolCall(call.id, call.name, call.input),
    claudeRecord.result({ stop_reason: 'tool_deferred', deferred_tool_use: call }),
  );
}
