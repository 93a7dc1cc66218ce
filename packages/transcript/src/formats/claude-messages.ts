// The `assistant` and `user` records, which Claude Code's stdout and its transcripts share.
import type { Dialect, LogEvent, ErrorReport } from '../dialect.ts';
import { asAmount, asFields, asList, asString, type Fields, isFields, textOf } from '../json.ts';
import { parseQuestions } from '../questions.ts';

const ERROR_REASONS = new Map<unknown, ErrorReport['reason']>([
  ['rate_limit', 'rate_limit'],
  ['authentication_failed', 'auth'],
  ['billing_error', 'billing'],
  ['server_error', 'api_error'],
]);

const INTERRUPTION = '[Request interrupted by user';
/** What the CLI itself writes in the user's name. */
const INJECTED =
  /^\s*(?:<(?:local-command|command|bash|system|task|ide|user-prompt)[-_]|Caveat: The messages below|Stop hook feedback:)/;

export const SHORTCUTS: Pick<Dialect, 'bulk' | 'routine'> = {
  bulk: /^(?:\{"type": ?"stream_event"|(?!\{"type": ?"assistant").*?"role": ?"user", ?"content": ?\[\{"(?:tool_use_id"|type": ?"tool_result"))/,
  routine: {
    start: /^\{"type": ?"assistant"|"role": ?"assistant"/,
    unless: [
      'AskUser',
      'k_question',
      'k_user',
      'TodoWrite',
      'TaskCreate',
      'TaskUpdate',
      '<synthetic>',
      'ApiError',
      'USD',
    ],
  },
};

/** Such as an API error, or the output of a slash command. */
export function isSynthetic(record: Fields): boolean {
  return asFields(record.message).model === '<synthetic>';
}

function blocksOf(record: Fields): Fields[] {
  const { content } = asFields(record.message);
  return typeof content === 'string'
    ? [{ type: 'text', text: content }]
    : asList(content).filter(isFields);
}

export function assistantEvents(record: Fields, main: boolean): LogEvent[] {
  const events: LogEvent[] = [{ type: 'working' }];
  for (const block of blocksOf(record)) {
    if (block.type === 'text') events.push({ type: 'text', text: textOf(block.text), main });
    if (block.type === 'tool_use') {
      const id = asString(block.id) ?? '';
      events.push({ type: 'tool_call', id, name: asString(block.name) ?? '', input: block.input });
    }
  }
  return events;
}

/** The CLI reports a failed request as a message that it wrote in the model's name. */
export function apiErrorIn(record: Fields): ErrorReport | undefined {
  if (typeof record.error !== 'string' && record.isApiErrorMessage !== true) return undefined;
  return {
    reason: ERROR_REASONS.get(record.error),
    message: textOf(blocksOf(record)),
    status: asAmount(record.api_error_status ?? record.apiErrorStatus),
  };
}

export function userEvents(record: Fields): LogEvent[] {
  const blocks = blocksOf(record);
  const results = blocks.filter((block) => block.type === 'tool_result');
  if (results.length > 0) return results.flatMap((block) => resultEvents(block, record));
  if (record.isMeta || record.isSynthetic || record.isCompactSummary) return [];

  const text = textOf(blocks.filter((block) => !INJECTED.test(textOf(block))));
  if (text.startsWith(INTERRUPTION)) {
    return [{ type: 'failed', report: { reason: 'interrupted' } }];
  }
  return text.trim() ? [{ type: 'prompt', text }] : [];
}

function resultEvents(block: Fields, record: Fields): LogEvent[] {
  const id = asString(block.tool_use_id) ?? '';
  const failed = block.is_error === true;
  const result: LogEvent = { type: 'tool_result', id, output: textOf(block.content), failed };
  const details = asFields(record.tool_use_result ?? record.toolUseResult);
  if (failed || !isFields(details.answers)) return [result];
  const question = parseQuestions(id, details);
  return [{ type: 'answered', id, question, answers: details.answers }, result];
}
