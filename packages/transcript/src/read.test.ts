import { LIMITS } from '@debrief/shared/task';
import { describe, expect, test } from '@jest/globals';
import {
  claude,
  codex,
  formatOf,
  gemini,
  jsonLines,
  read,
  recording,
  recordingsIn,
  split,
} from '../../../test/support/logs.ts';
import { createReader } from './read.ts';

const readClaude = (...records: unknown[]) => read('claude', jsonLines(...records));
const readCodex = (...records: unknown[]) => read('codex', jsonLines(...records));
const readRecording = (name: string) => read(formatOf(name), recording(name));

describe('the recordings of the real CLIs', () => {
  const completed = (summary?: string) => ({ ending: { outcome: 'completed' }, summary });
  const failed = (reason: string, outcome = 'failed') => ({ ending: { outcome, reason } });
  const options = [{ label: 'PostgreSQL' }, { label: 'MongoDB' }];
  const asks = (
    id?: string,
    items: object[] = [{ question: 'Which database should I use?', options }],
  ) => ({
    ending: { outcome: 'question', question: { ...(id && { id }), items } },
  });
  const created = completed('Created hello.txt and checked its content.');
  const resumed = completed('Used PostgreSQL as requested.');

  const EXPECTED: Record<string, { ending: Record<string, unknown>; summary?: string }> = {
    'claude/background-bash': completed('Started the build in the background.'),
    'claude/error-401': failed('auth'),
    'claude/error-429': failed('rate_limit'),
    'claude/error-529': failed('api_error'),
    'claude/error-budget': failed('budget'),
    'claude/error-credit': failed('billing'),
    'claude/error-max-turns': failed('max_turns'),
    'claude/error-prompt-too-long': failed('prompt_too_long'),
    'claude/killed-sigint': failed('interrupted'),
    'claude/missing-session': failed('session_missing'),
    'claude/partial-messages': resumed,
    'claude/question-deferred': asks('toolu_q1'),
    'claude/question-deferred-background': asks('toolu_q1'),
    'claude/question-mcp': asks('toolu_m1'),
    'claude/question-parallel': asks('toolu_q2'),
    'claude/question-resumed': resumed,
    'claude/question-unavailable': completed(),
    'claude/subagent-background': completed('The repository has no files yet.'),
    'claude/todos': completed('Added PostgreSQL.'),
    'claude/tools-summary': created,
    'codex/error-401': failed('auth'),
    'codex/error-429': failed('rate_limit'),
    'codex/error-500': failed('api_error'),
    'codex/error-credit': failed('billing'),
    'codex/error-prompt-too-long': failed('prompt_too_long'),
    'codex/error-usage-limit': failed('rate_limit'),
    'codex/killed-sigterm': failed('interrupted', 'incomplete'),
    'codex/question-mcp': asks('item_0'),
    'codex/question-native': asks(),
    'codex/question-native-many': asks(undefined, [
      { question: 'Which database?\nIt matters.', options },
      { question: 'Name the schema.', options: [] },
    ]),
    'codex/question-resumed': resumed,
    'codex/tools-summary': created,
    'gemini/error-401': failed('auth'),
    'gemini/error-429': failed('rate_limit'),
    'gemini/error-500': failed('api_error'),
    'gemini/error-max-turns': failed('max_turns'),
    'gemini/error-quota': failed('rate_limit'),
    'gemini/question-mcp': asks('mcp_ask_ask_question__mcp_ask_ask_question_1798176180442_0'),
    'gemini/question-resumed': resumed,
    'gemini/todos': completed('Added PostgreSQL.'),
    'gemini/tools-summary': created,
  };

  test.each(recordingsIn('claude', 'codex', 'gemini'))('%s ends as it really did', (name) => {
    const { ending, summary, session_id } = readRecording(name);
    expect(ending).toMatchObject(EXPECTED[name]!.ending);
    expect(summary).toBe(EXPECTED[name]!.summary);
    expect(session_id).toMatch(/^[\da-f-]{36}$/);
  });

  test.each([
    [
      'claude/question-resumed',
      { cost_usd: 0.024, tokens: { input: 4000, output: 400 } },
      ['cost_usd', 'tokens'],
    ],
    [
      'claude/subagent-background',
      { cost_usd: 0.024, tokens: { input: 4000, output: 400 } },
      ['cost_usd', 'tokens'],
    ],
    ['codex/question-resumed', { tokens: { input: 4000, output: 400 } }, ['tokens']],
    ['gemini/question-resumed', { tokens: { input: 1000, output: 100 } }, []],
  ])('%s says which of its usage is a running total', (name, usage, running_totals) => {
    expect(readRecording(name)).toMatchObject({ usage, running_totals });
  });

  test.each([
    ['claude/todos', ['Test it']],
    ['gemini/todos', ['b']],
  ])('%s leaves its open to-do item as evidence', (name, open) => {
    expect(readRecording(name).open_todos).toEqual(open);
  });
});

describe('the ending', () => {
  test('a usage limit reported as a success is a rate limit, with its reset', () => {
    const result = claude.result({
      is_error: true,
      result: 'Claude AI usage limit reached|1893456000',
    });
    expect(readClaude(claude.says('## Summary\nDone.'), result).ending).toMatchObject({
      outcome: 'failed',
      reason: 'rate_limit',
      retry_at: '2030-01-01T00:00:00.000Z',
    });
  });

  test("a rejection's exact reset is preferred to the rounded one in the message", () => {
    const text = "You've hit your limit · resets 3pm (Europe/Paris)";
    const { ending } = readClaude(
      { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1893456000 } },
      claude.says(text, { model: '<synthetic>' }, { error: 'rate_limit' }),
      claude.result({ is_error: true, result: text }),
    );
    expect(ending).toMatchObject({ reason: 'rate_limit', retry_at: '2030-01-01T00:00:00.000Z' });
  });

  test('a passing 429, a warning and prose about rate limits do not spoil a success', () => {
    const prose = 'API Error: 429 is now retried. Usage limit reached is handled too.';
    const { ending } = readClaude(
      { type: 'system', subtype: 'api_retry', error_status: 429, error: 'rate_limit' },
      { type: 'rate_limit_event', rate_limit_info: { status: 'allowed_warning', resetsAt: 1 } },
      { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1 } },
      claude.says(prose),
      claude.result({ result: prose }),
    );
    expect(ending).toEqual({ outcome: 'completed' });
    const retry = { type: 'error', message: 'Reconnecting... 1/5 (429 Too Many Requests)' };
    expect(readCodex(retry, codex.says('Done.'), codex.completed).ending).toEqual(ending);
  });

  test('a limit that was got over is not blamed for a later failure', () => {
    const { ending } = readClaude(
      { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1893456000 } },
      claude.calls('Bash', {}),
      claude.result({ subtype: 'error_during_execution', errors: ['Out of disk'] }),
    );
    expect(ending).toEqual({
      outcome: 'failed',
      reason: 'agent_error',
      error: 'The agent failed: Out of disk\nRead its log, then retry.',
    });
  });

  test('a log with no result is incomplete, however finished it sounds', () => {
    expect(readClaude(claude.says('Outcome: finished')).ending.outcome).toBe('incomplete');
    expect(readClaude(claude.result(), claude.calls('Bash', {})).ending.outcome).toBe('incomplete');
    expect(readCodex({ type: 'error', message: 'Reconnecting... 1/5' }).ending.outcome).toBe(
      'incomplete',
    );
  });

  test('a log that stops at an error has failed for that reason', () => {
    const log = jsonLines({ type: 'error', message: 'API key invalid or expired' });
    expect(read('gemini', log).ending).toMatchObject({ outcome: 'failed', reason: 'auth' });
  });

  test('plain text needs no result to complete', () => {
    expect(read('text').ending).toEqual({ outcome: 'completed' });
  });

  test("the CLI's own words are not the agent's last message", () => {
    const notice = claude.says('Error: No messages to compact', { model: '<synthetic>' });
    expect(readClaude(notice, claude.result()).last_message).toBe('');
  });
});

describe('a live run', () => {
  function settledAfterEach(format: 'claude' | 'text', records: unknown[]) {
    const reader = createReader(format);
    return records.map((record) => {
      reader.push(Buffer.from(jsonLines(record)));
      return reader.settled;
    });
  }

  test('is settled only once no background task is left, and not while it goes on', () => {
    const task = (subtype: string) => ({ type: 'system', subtype, task_id: 'build' });
    const records = [
      task('task_started'),
      claude.result(),
      task('task_notification'),
      claude.init,
      claude.says('Built.'),
      claude.result(),
    ];
    expect(settledAfterEach('claude', records)).toEqual([false, false, true, false, false, true]);
  });

  test('follows the list of background tasks too', () => {
    const tasks = (...ids: string[]) => ({
      type: 'system',
      subtype: 'background_tasks_changed',
      tasks: ids.map((task_id) => ({ task_id })),
    });
    const records = [tasks('a', 'b'), claude.result(), tasks('b'), tasks()];
    expect(settledAfterEach('claude', records)).toEqual([false, false, false, true]);
  });

  test('is never settled in plain text', () => {
    expect(settledAfterEach('text', [claude.result()])).toEqual([false]);
  });

  test('knows its session from the first line', () => {
    const reader = createReader('claude');
    reader.push(Buffer.from(jsonLines(claude.init)));
    expect(reader.sessionId).toBe('session-1');
  });
});

describe('lines', () => {
  test('a 70 MB line is skipped without being held, and the ending is read', () => {
    const reader = createReader('claude');
    const megabyte = Buffer.alloc(2 ** 20, 'x');
    for (let count = 0; count < 40; count++) reader.push(megabyte);
    const held = process.memoryUsage().arrayBuffers;
    for (let count = 0; count < 30; count++) reader.push(megabyte);
    expect(process.memoryUsage().arrayBuffers - held).toBeLessThan(megabyte.length);

    reader.push(Buffer.from(`\n${jsonLines(claude.says('## Summary\nRead.'), claude.result())}`));
    expect(reader.finish()).toMatchObject({ ending: { outcome: 'completed' }, summary: 'Read.' });
  });

  test.each([
    [LIMITS.line, 'completed'],
    [LIMITS.line + 1, 'incomplete'],
  ])('a result on a line of %d bytes leaves the run %s', (bytes, outcome) => {
    const line = JSON.stringify(claude.result()).padEnd(bytes);
    expect(read('claude', line, '\n').ending.outcome).toBe(outcome);
  });

  test.each([
    ['claude', jsonLines(claude.says('## Summary\nShipped 🚀\u2028today'))],
    ['text', '## Summary\nShipped 🚀\u2028today'],
  ] as const)('an emoji and a raw U+2028 survive %s written a byte at a time', (format, log) => {
    expect(read(format, ...split(Buffer.from(log), [1])).summary).toBe('Shipped 🚀\u2028today');
  });
});

describe('questions', () => {
  const database = { question: 'Which database?', options: ['PostgreSQL', 'MongoDB'] };
  const ask = (input: object, id?: string) => claude.calls('mcp__debrief__ask_question', input, id);

  test('a question stays open when the agent carries on without the answer', () => {
    const log = [
      ask(database),
      claude.gets('Recorded.'),
      claude.says('Outcome: finished'),
      claude.result(),
    ];
    expect(readClaude(...log).ending.outcome).toBe('question');
  });

  test('two calls reach the user as one question of two items', () => {
    const { ending } = readClaude(ask(database), ask({ question: 'Which port?' }, 'call-2'));
    const items = [{ question: 'Which database?' }, { question: 'Which port?' }];
    expect(ending).toMatchObject({ question: { id: 'call-1', items } });
  });

  test("a search server's ask_question and a sub-agent's question are not put to the user", () => {
    const { ending } = readClaude(
      claude.calls('mcp__deepwiki__ask_question', { repoName: 'a/b', question: 'How?' }),
      claude.calls('AskUserQuestion', { questions: [database] }, 'b', { parent_tool_use_id: 'a' }),
      claude.result(),
    );
    expect(ending).toEqual({ outcome: 'completed' });
  });

  test('a question that the CLI turned down ends the last message, so it is asked in prose', () => {
    const reading = readClaude(
      claude.says('One thing first.'),
      claude.calls('AskUserQuestion', { questions: [database] }),
      claude.gets('Answer questions?', 'call-1', true),
      claude.result(),
    );
    expect(reading.ending).toEqual({ outcome: 'completed' });
    expect(reading.last_message).toBe('One thing first.\n\nWhich database?');
  });

  test("Codex's question is found when only its completion is logged", () => {
    const call = {
      type: 'mcp_tool_call',
      server: 'debrief',
      tool: 'ask_question',
      arguments: database,
    };
    expect(readCodex(codex.item(call), codex.completed).ending.outcome).toBe('question');
  });

  test("an offer in Codex's real final answer is not a tool question", () => {
    const offer = codex.says('Done. Want more?\n- Tests\n- Docs', 'final_answer');
    expect(readCodex(offer, codex.completed).ending).toEqual({ outcome: 'completed' });
  });

  test('a long question is cut at the limit, with a mark', () => {
    const { interactions } = readClaude(ask({ question: 'é'.repeat(LIMITS.message) }));
    expect(Buffer.byteLength(interactions[0]!.content)).toBeLessThanOrEqual(LIMITS.message);
    expect(interactions[0]!.content).toMatch(/^é{30000,}\n\[cut/);
  });

  test('an endless history keeps its newest part, within the limit', () => {
    const prompts = Array.from({ length: 100 }, (_, index) =>
      claude.hears(`${index} `.padEnd(60_000, 'x')),
    );
    const { interactions, instructions } = readClaude(...prompts);
    expect(instructions).toMatch(/^0 x/);
    expect(interactions.at(-1)!.content).toMatch(/^99 x/);
    expect(JSON.stringify(interactions).length).toBeLessThan(LIMITS.interactions);
  });
});

describe('evidence', () => {
  const todos = (...statuses: string[]) => ({
    todos: statuses.map((status, index) => ({ content: `Step ${index + 1}`, status })),
  });

  test("the main agent's last to-do list counts, and a sub-agent's does not", () => {
    const { open_todos } = readClaude(
      claude.calls('TodoWrite', todos('pending', 'pending', 'pending')),
      claude.calls('TodoWrite', todos('completed', 'in_progress', 'pending')),
      claude.calls('TodoWrite', todos('pending'), 'b', { parent_tool_use_id: 'a' }),
    );
    expect(open_todos).toEqual(['Step 2', 'Step 3']);
  });

  test("Codex's list is read from its items", () => {
    const items = [
      { text: 'Write', completed: true },
      { text: 'Test', completed: false },
    ];
    expect(readCodex(codex.item({ type: 'todo_list', items })).open_todos).toEqual(['Test']);
  });

  test('each denied tool is named once', () => {
    const permission_denials = [
      { tool_name: 'Bash' },
      { tool_name: 'Bash' },
      { tool_name: 'Edit' },
    ];
    expect(readClaude(claude.result({ permission_denials })).denied_tools).toEqual([
      'Bash',
      'Edit',
    ]);
    const declined = codex.item({ type: 'command_execution', status: 'declined' });
    expect(readCodex(declined).denied_tools).toEqual(['shell']);
    const error = { type: 'policy_violation' };
    const refused = { type: 'tool_result', tool_id: 'write_file__1', status: 'error', error };
    expect(read('gemini', jsonLines(refused, gemini.result)).denied_tools).toEqual(['write_file']);
  });

  test("Claude's plain usage adds up over its results, cached tokens included", () => {
    const usage = { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 5 };
    const results = [0.1, 0.3].map((total_cost_usd) => claude.result({ usage, total_cost_usd }));
    expect(readClaude(...results)).toMatchObject({
      usage: { cost_usd: 0.3, tokens: { input: 200, output: 10, cached: 180 } },
      running_totals: ['cost_usd'],
    });
  });
});
