import { gzipSync } from 'node:zlib';
import { LIMITS } from '@debrief/shared/task';
import { describe, expect, test } from '@jest/globals';
import { claude, formatOf, jsonLines, read, recording } from '../../../../test/support/logs.ts';
import { readLogFile } from './read-file.ts';

const readFile = (content: string | Uint8Array) => readLogFile([Buffer.from(content)]);
const recordsOf = (log: string) =>
  log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const eachLine = (change: (line: string) => string) => (log: string) =>
  log.replace(/^.*\n/gm, change);
const pretty = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
const stamped = eachLine((line) => `2026-03-28T12:00:00.1234567Z ${line}`);

const ANY_FILE: Record<string, (log: string) => string | Uint8Array> = {
  CRLF: (log) => log.replaceAll('\n', '\r\n'),
  'CRLF converted twice': (log) => log.replaceAll('\n', '\r\r\n'),
  'CR alone': (log) => log.replaceAll('\n', '\r'),
  'a BOM': (log) => `\uFEFF${log}`,
  'UTF-16 from PowerShell': (log) =>
    Buffer.from(`\uFEFF${log.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'big-endian UTF-16 with no BOM': (log) => Buffer.from(log, 'utf16le').swap16(),
  'no last line end': (log) => log.trimEnd(),
  'CI timestamps': stamped,
  'the job and step before each timestamp': (log) =>
    eachLine((line) => `build\tRun agent\t${line}`)(stamped(log)),
  "GitLab's timestamps": eachLine((line) => `2026-03-28T12:00:00.123456Z 01O ${line}`),
  'a clock in brackets': eachLine((line) => `[12:00:00] ${line}`),
  colours: eachLine((line) => `\u001b[32m${line.trimEnd()}\u001b[0m\n`),
};

const RECORD_FILES: typeof ANY_FILE = {
  'blank lines': eachLine((line) => `${line}\n  \n`),
  'a title': (log) => `# Nightly run\nSummary: 3 jobs\n\n${log}`,
  'stderr noise': eachLine((line) => `${line}warning: {unclosed\nnpm {"level":"warn"}\n{\n`),
  'a container name before each line': eachLine((line) => `agent-1  | ${line}`),
  'unknown event types': eachLine((line) => `{"type":"novelty"}\n42\n[1]\n${line}`),
  'pretty-printing': (log) => recordsOf(log).map(pretty).join(''),
  'zeros left by a crash': (log) => log + '\0'.repeat(4096),
  'pretty-printing and a container name': (log) =>
    eachLine((line) => `agent-1  | ${line}`)(recordsOf(log).map(pretty).join('')),
  'pretty-printing and timestamps': (log) => stamped(recordsOf(log).map(pretty).join('')),
};

describe.each([
  ['claude/question-resumed', 'claude-stream-json'],
  ['codex/question-mcp', 'codex-exec'],
  ['gemini/tools-summary', 'gemini-stream-json'],
  ['transcripts/claude-todos', 'claude-session'],
  ['transcripts/codex-answered', 'codex-rollout'],
])('%s', (name, format) => {
  const log = recording(name);

  test(`is known as ${format}`, async () => {
    const file = await readFile(log);
    expect(file.format).toBe(format);
    if (!name.startsWith('transcripts')) expect(file.reading).toEqual(read(formatOf(name), log));
  });

  test.each(Object.entries({ ...ANY_FILE, ...RECORD_FILES }))(
    'reads the same with %s',
    async (_, save) => {
      expect(await readFile(save(log))).toEqual(await readFile(log));
    },
  );

  test('counts its broken records in a warning, and reads the rest', async () => {
    const cut = '{"type":"assistant","message":{"content":[{"ty';
    const [first, ...rest] = log.split('\n');
    const damaged = [first, cut, '{"type":"assistant",,}', ...rest].join('\n') + cut;
    expect(await readFile(damaged)).toEqual({
      ...(await readFile(log)),
      warnings: [expect.stringContaining('Skipped 3 broken JSON records')],
    });
  });
});

describe('plain text', () => {
  const text = 'Fixed it.\n\nOutcome: finished\n## Summary\nThe café opens.\n- At {9}\n';

  test.each(Object.entries(ANY_FILE))('is read with %s', async (_, save) => {
    expect(await readFile(save(text))).toEqual({ format: 'text', reading: read('text', text) });
  });

  test('may quote a record without being taken for a log', async () => {
    const quote = `It prints:\n${jsonLines(claude.result())}## Summary\nParsed.`;
    expect(await readFile(quote)).toMatchObject({
      format: 'text',
      reading: { summary: 'Parsed.' },
    });
  });
});

describe("Claude's --output-format json", () => {
  const log = recording('claude/tools-summary');
  const records = recordsOf(log);

  test.each([
    ['on one line', JSON.stringify(records)],
    ['pretty-printed', pretty(records)],
    ['with a record on each line', `[\n${log.trim().replaceAll('\n', ',\n')}\n]`],
  ])('is read as an array %s', async (_, array) => {
    expect(await readFile(array)).toEqual({
      format: 'claude-json-array',
      reading: read('claude', log),
    });
  });

  test.each([jsonLines, pretty])('is read as one object', async (print) => {
    expect(await readFile(print(records.at(-1)))).toMatchObject({
      format: 'claude-json-object',
      reading: { summary: 'Created hello.txt and checked its content.' },
    });
  });

  test("keeps its failure when the job's own output has a summary", async () => {
    const job = `${jsonLines(claude.result({ subtype: 'error_max_turns' }))}Summary: 3 jobs passed`;
    expect((await readFile(job)).reading.ending.outcome).toBe('failed');
  });

  test('is incomplete when the array is cut off', async () => {
    const { reading } = await readFile(JSON.stringify(records).slice(0, -20));
    expect(reading.ending.outcome).toBe('incomplete');
  });
});

test("the stdout of Codex's early versions is read too", async () => {
  const notices = [
    { type: 'task_started' },
    { type: 'agent_message', message: 'Looking.' },
    { type: 'exec_command_begin', call_id: 'a', command: ['ls'] },
    { type: 'agent_message', message: '## Summary\nListed.' },
  ].map((msg) => ({ id: '0', msg }));
  expect(await readFile(jsonLines(...notices))).toMatchObject({
    format: 'codex-exec',
    reading: { ending: { outcome: 'completed' }, summary: 'Listed.' },
  });
  const { reading } = await readFile(jsonLines(...notices.slice(0, -1)));
  expect(reading.ending.outcome).toBe('incomplete');
});

describe('a transcript', () => {
  const readSession = async (...records: object[]) => {
    const log = jsonLines(...records.map((record) => ({ sessionId: 'session-1', ...record })));
    return (await readFile(log)).reading;
  };
  const firstTurn = [
    claude.hears('Add a page.'),
    claude.says('Outcome: finished\n## Summary\nAdded.'),
  ];

  test("of Claude's gives its prompt, cost and open to-do items", async () => {
    expect((await readFile(recording('transcripts/claude-todos'))).reading).toMatchObject({
      ending: { outcome: 'completed' },
      instructions: 'Add a database.',
      usage: { cost_usd: expect.closeTo(0.018) },
      open_todos: ['Test it'],
    });
  });

  test('closes a to-do item whose number was saved before the call that made it', async () => {
    const { open_todos } = await readSession(
      ...firstTurn,
      claude.gets('Task #1 created successfully: Write', 'a'),
      claude.calls('TaskCreate', { subject: 'Write' }, 'a'),
      claude.calls('TaskCreate', { subject: 'Test' }, 'b'),
      claude.gets('Task #2 created successfully: Test', 'b'),
      claude.calls('TaskUpdate', { taskId: '1', status: 'completed' }, 'c'),
    );
    expect(open_todos).toEqual(['Test']);
  });

  test("of Codex's pairs its question with the prompt that answered it", async () => {
    expect((await readFile(recording('transcripts/codex-answered'))).reading).toMatchObject({
      ending: { outcome: 'completed' },
      instructions: 'Add a database.',
      summary: 'Added PostgreSQL.',
      interactions: [
        { type: 'question', tool_use_id: 'call_q', timestamp: '2026-12-25T07:09:17.400Z' },
        { type: 'answer', tool_use_id: 'call_q', content: 'PostgreSQL' },
      ],
    });
  });

  test("of Codex's gives the open steps of its plan", async () => {
    const plan = [
      { step: 'Write', status: 'completed' },
      { step: 'Test', status: 'pending' },
    ];
    const payload = {
      type: 'function_call',
      name: 'update_plan',
      arguments: JSON.stringify({ plan }),
    };
    const { reading } = await readFile(jsonLines({ type: 'response_item', payload }));
    expect(reading.open_todos).toEqual(['Test']);
  });

  test('of several turns keeps the history, and takes its ending from the last', async () => {
    const reading = await readSession(
      ...firstTurn,
      claude.hears('Now style it.'),
      claude.calls('AskUserQuestion', { questions: [{ question: 'Which colours?' }] }),
      {
        ...claude.gets('Answered.'),
        toolUseResult: { answers: { 'Which colours?': ['Red', 'Blue'] } },
      },
      claude.says('I could not find the stylesheet.'),
    );
    expect(reading.interactions.map(({ type, content }) => `${type}: ${content}`)).toEqual([
      'follow_up: Now style it.',
      'question: Which colours?',
      'answer: Red, Blue',
    ]);
    expect(reading.last_message).toBe('I could not find the stylesheet.');
    expect(reading.declared).toBeUndefined();
  });

  test.each(
    [
      ['a prompt', claude.hears('And tests?'), 'incomplete'],
      ['a tool call', claude.calls('Bash', {}), 'incomplete'],
      ['thinking', claude.thinks('Hm.'), 'incomplete'],
      [
        'words that lead to a call',
        claude.says('Next:', { stop_reason: 'tool_use' }),
        'incomplete',
      ],
      ['an interruption', claude.hears('[Request interrupted by user]'), 'failed'],
      ['an API error', claude.says('API Error: 500', {}, { isApiErrorMessage: true }), 'failed'],
      [
        'a question',
        claude.calls('AskUserQuestion', { questions: [{ question: 'Why?' }] }),
        'question',
      ],
      ['a slash command', claude.hears('<command-name>/exit</command-name>'), 'completed'],
      ['a sub-agent', claude.calls('Bash', {}, 'a', { isSidechain: true }), 'completed'],
    ].map(([step, last, outcome]) => ({ step, last, outcome })),
  )('that stops at $step is $outcome', async ({ last, outcome }) => {
    expect((await readSession(...firstTurn, last)).ending.outcome).toBe(outcome);
  });
});

test.each([
  ['empty', '', /is empty/],
  ['blank', '\uFEFF \r\n\n', /is empty/],
  ['binary', Uint8Array.from({ length: 256 }, (_, byte) => byte), /is binary/],
  ['gzipped', gzipSync('text'), /gzip.*zcat/],
  ['some other JSON', pretty({ name: 'left-pad', version: '1.0.0' }), /no whole record/],
  ['an empty array', '[]', /no whole record/],
  ['one cut-off record', '{"type":"system","subtype":"in', /no whole record/],
])('a file that is %s is refused by name', async (_, content, message) => {
  await expect(readFile(content)).rejects.toThrow(message);
});

test('a file that is one line over the limit is refused with the limit', async () => {
  await expect(readFile(Buffer.alloc(LIMITS.line + 1, '['))).rejects.toThrow('limit of 32 MB');
});

test('records that were cut short are counted also in the part of a long log that is skimmed', async () => {
  const output = (size: number) => jsonLines(claude.gets('if (a) {\n'.repeat(size)));
  const step = jsonLines(claude.says('Reading on.'));
  const start = (step + output(1000)).repeat(500);
  const damage = [step, output(10), output(1000)].flatMap((line) => {
    const cut = line.slice(0, -20);
    return [`${cut}\n`, cut + step, `${cut}\0\0\0\0"}]}}\n`];
  });
  const end = jsonLines(claude.says('Outcome: finished'), claude.result());
  expect(await readFile(start + damage.join(step) + end)).toEqual({
    ...(await readFile(start + end)),
    warnings: [expect.stringContaining('Skipped 9 broken JSON records')],
  });
});
