import { formatSchema } from '@debrief/shared/fleet';
import { UserError } from '@debrief/shared/util';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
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
import { createActivityDecoder } from './activity.ts';
import { readLogFile } from './file/read-file.ts';
import { ReadingBuilder } from './reading-builder.ts';
import { STDOUT_DIALECTS } from './formats.ts';

fc.configureGlobal({ seed: 7420, numRuns: 200 });
afterEach(() => void jest.restoreAllMocks());

const FORMATS = formatSchema.options;
const RECORDED = recordingsIn('claude', 'codex', 'gemini', 'transcripts');
const sizes = fc.array(
  fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 5000 })),
  { minLength: 1 },
);

const prose = fc
  .array(
    fc.constantFrom(
      '## Summary\n',
      'summary: ',
      'Outcome: finished\n',
      'outcome: blocked\n',
      '```\n',
      '\r\n',
      ' ',
      'é🚀\u2028',
      'Why?',
      ...Array<string>(12).fill('Words.\n'),
    ),
    { maxLength: 4 },
  )
  .map((parts) => parts.join(''));
const id = fc.constantFrom('a', 'b', 'c');
const often = <T>(arbitrary: fc.Arbitrary<T>) => ({ arbitrary, weight: 8 });
const output = fc.constantFrom('ok', 'Task #1 created', 'x'.repeat(2000));

const RECORDS = {
  claude: fc.oneof(
    often(fc.tuple(prose, fc.option(id)).map(([text, id]) => claude.says(text, { id }))),
    often(id.map((id) => claude.calls('Bash', {}, id))),
    often(fc.tuple(output, id, fc.boolean()).map((result) => claude.gets(...result))),
    prose.map((text) => claude.says(text, {}, { parent_tool_use_id: 'a' })),
    prose.map((text) => claude.hears(text)),
    fc.constantFrom<unknown>(
      claude.init,
      claude.thinks('Hm.'),
      claude.hears('Output token limit hit. Resume directly.', { isSynthetic: true }),
      claude.calls('AskUserQuestion', { questions: [{ question: 'Why?' }] }, 'a'),
      claude.calls('mcp__debrief__ask_question', { question: 'How?' }, 'b'),
      claude.calls('TodoWrite', { todos: [{ content: 'Test' }] }),
      claude.calls('TaskCreate', { subject: 'Ship' }, 'c'),
      claude.calls('TaskUpdate', { taskId: '1', status: 'completed' }),
      claude.says('No credit', { model: '<synthetic>' }, { error: 'billing_error' }),
      claude.result({ result: 'Recap.' }),
      claude.result({ is_error: true }),
    ),
  ),
  codex: fc.oneof(
    often(prose.map((text) => codex.says(text))),
    often(
      output.map((aggregated_output) =>
        codex.item({ type: 'command_execution', aggregated_output }),
      ),
    ),
    often(fc.constant({ type: 'item.started', item: { id: 'a', type: 'command_execution' } })),
    fc.constantFrom<unknown>(
      codex.started,
      codex.completed,
      codex.says('Which?\n- A\n- B', 'final_answer'),
      codex.item({ type: 'command_execution', status: 'declined' }),
      { type: 'error', message: 'Quota exceeded' },
    ),
  ),
  gemini: fc.oneof(
    often(prose.map(gemini.says)),
    fc.constantFrom<unknown>(gemini.result, { type: 'tool_use' }),
  ),
};
const madeUpRun = fc
  .constantFrom('claude', 'codex', 'gemini')
  .chain((format) =>
    fc
      .array(RECORDS[format], { maxLength: 60, size: 'max' })
      .map((records) => ({ format, records })),
  );
const anyRun = fc.oneof(
  madeUpRun.map(({ format, records }) => ({ format, log: jsonLines(...records) })),
  fc.array(prose).map((parts) => ({ format: 'text' as const, log: parts.join('') })),
  fc
    .constantFrom(...recordingsIn('claude', 'codex', 'gemini'))
    .map((name) => ({ format: formatOf(name), log: recording(name) })),
);

function activity(format: (typeof FORMATS)[number], pieces: Uint8Array[]) {
  const decoder = createActivityDecoder(format);
  return [...pieces.flatMap((piece) => decoder.push(piece)), ...decoder.end()];
}

async function readOrRefuse(pieces: Uint8Array[]) {
  try {
    return await readLogFile(pieces);
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

async function readEveryWay(bytes: Uint8Array) {
  for (const format of FORMATS) {
    expect(read(format, bytes).last_message.length).toBeLessThanOrEqual(16 * 1024);
    activity(format, [bytes]);
  }
  await readOrRefuse([bytes]);
}

describe('the reading depends on the log alone', () => {
  // A reset such as "in 60 seconds" counts from now.
  const stopTheClock = () => jest.useFakeTimers({ doNotFake: ['nextTick', 'setTimeout'] });
  afterEach(() => void jest.useRealTimers());

  test('not on where its bytes are split', async () => {
    stopTheClock();
    const encoding = fc.constantFrom<BufferEncoding>('utf8', 'utf16le');
    await fc.assert(
      fc.asyncProperty(anyRun, sizes, encoding, async ({ format, log }, cuts, saved) => {
        const bytes = Buffer.from(log);
        expect(read(format, ...split(bytes, cuts))).toEqual(read(format, bytes));
        expect(activity(format, split(bytes, cuts))).toEqual(activity(format, [bytes]));
        const file = Buffer.from(`\uFEFF${log}`, saved);
        expect(await readOrRefuse(split(file, cuts))).toEqual(await readOrRefuse([file]));
      }),
    );
  });

  test('not on which lines were skimmed', () => {
    fc.assert(
      fc.property(madeUpRun, ({ format, records }) => {
        const builder = new ReadingBuilder();
        for (const record of records) builder.add(STDOUT_DIALECTS[format].decode(record as never));
        expect(read(format, jsonLines(...records))).toEqual(builder.read());
      }),
      { numRuns: 2000 },
    );
  });
});

describe('no input makes a reader throw', () => {
  test('not any bytes', async () => {
    const marks = fc.constantFrom(
      '{',
      '}',
      '[',
      ']',
      '"',
      '\\',
      ':',
      ',',
      '\n',
      '"type"',
      '"result"',
    );
    const nearJson = fc
      .array(marks, { size: 'medium' })
      .map((parts) => Buffer.from(parts.join('')));
    await fc.assert(
      fc.asyncProperty(fc.oneof(fc.uint8Array({ size: 'medium' }), nearJson), readEveryWay),
    );
  });

  test('not a real log with any of its values replaced', async () => {
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(1e300, 'constructor', { toString: 1 }),
    );
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...RECORDED),
        fc.integer({ min: 3, max: 40 }),
        odd,
        (name, step, value) => {
          let seen = 0;
          const lines = recording(name).trim().split('\n');
          const records = lines.map((line) =>
            JSON.parse(line, (_, kept) => (++seen % step ? kept : value)),
          );
          return readEveryWay(Buffer.from(jsonLines(...records)));
        },
      ),
      { numRuns: 500 },
    );
  });
});

describe('reading takes linear time', () => {
  /** All that is decoded, parsed or copied, which is where a reader could go over its input again. */
  async function workFor(pieces: Uint8Array[]) {
    const spies = [
      jest.spyOn(TextDecoder.prototype, 'decode'),
      jest.spyOn(JSON, 'parse'),
      jest.spyOn(Uint8Array.prototype, 'set'),
    ];
    for (const format of FORMATS) read(format, ...pieces);
    await readOrRefuse(pieces);
    const inputs = spies.flatMap((spy) =>
      spy.mock.calls.map(([input]) => input as { length: number }),
    );
    jest.restoreAllMocks();
    return inputs.reduce((sum, input) => sum + input.length, 0);
  }

  test('the work done is a fixed multiple of the bytes, however they come', async () => {
    const unit = fc.oneof(
      anyRun.map(({ log }) => log),
      fc.constantFrom('x', '{\n', '{"a":', '[{"a":1},'),
    );
    await fc.assert(
      fc.asyncProperty(unit, sizes, async (text, cuts) => {
        const bytes = Buffer.alloc(10_000, text || ' ');
        const work = await workFor(split(bytes, cuts));
        expect(work).toBeGreaterThan(bytes.length);
        expect(work).toBeLessThan(30 * bytes.length);
      }),
      { numRuns: 20 },
    );
  });

  // A pattern that backtracked over a megabyte would take hours, so finishing at all is the proof.
  test('no run of one piece makes a pattern backtrack', async () => {
    const piece = fc.constantFrom(
      ' ',
      '\t',
      '\n',
      '`',
      '#',
      '*',
      '{',
      '[',
      '"',
      '\\',
      '1',
      '1:',
      '\u001b[',
      '- ',
      '?\n\n',
      'summary',
      'Outcome:',
      'try again in 1',
    );
    const lead = fc.constantFrom(
      '',
      '## Summary',
      '```',
      'Outcome: finished',
      '{\n',
      '[',
      'rate limit, retry in ',
    );
    await fc.assert(
      fc.asyncProperty(
        lead,
        fc.array(piece, { minLength: 1, maxLength: 2 }),
        async (start, pieces) => {
          const text = `${start.padEnd(2 ** 20, pieces.join(''))}x`;
          const failure = claude.result({ is_error: true, result: text });
          expect(
            read('claude', jsonLines(claude.hears(text), claude.says(text), failure)).ending
              .outcome,
          ).toBe('failed');
          read('codex', jsonLines(codex.says(text, 'final_answer')));
          await readOrRefuse([Buffer.from(text)]);
        },
      ),
      { numRuns: 40 },
    );
  });
});
