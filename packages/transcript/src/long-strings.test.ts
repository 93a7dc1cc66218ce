import { expect, test } from '@jest/globals';
import { claude, jsonLines, read } from '../../../test/support/logs.ts';
import { readLogFile } from './file/read-file.ts';
import { LongStrings } from './long-strings.ts';

const MB = 1024 * 1024;
const filler = (unit: string, bytes = 5 * MB) => unit.repeat(bytes / Buffer.byteLength(unit));

test.each(['x', '\\', '"', '\\"', 'é', 'a😀', '\u0001z', 'a "b" \\n\n€\u001b'])(
  'a long string of %j is left out of its line, and restored exactly',
  (unit) => {
    const record = { before: 'a"b', one: filler(unit), two: `.${filler(unit, MB)}`, after: 1 };
    const strings = new LongStrings();
    const line = Buffer.from(strings.shorten(Buffer.from(`${JSON.stringify(record)}\n`)));
    expect(line.length).toBeLessThan(1.1 * MB);
    const { one, two, ...rest } = JSON.parse(line.toString());
    expect(rest).toEqual({ before: 'a"b', after: 1 });
    // Compared as a boolean, since a failure would print megabytes.
    const restored = [...strings.restore(`${one}\n${two}`)].join('');
    expect(restored === `${record.one}\n${record.two}`).toBe(true);
  },
);

test('a summary in the middle of a huge message is found, and one in a fence is not', async () => {
  const prose = filler('Some “words”.\n');
  const message = `${prose}Outcome: finished\n## Summary\nReal.\n${prose}\`\`\`\n${prose}## Summary\nQuoted.\n\`\`\`\nBye.`;
  const log = Buffer.from(jsonLines(claude.says(message), claude.result()));
  for (const reading of [read('claude', log), (await readLogFile([log])).reading]) {
    expect(reading.summary).toMatch(/^Real\.\nSome “words”.*\[cut: [^\]]+\]$/s);
    expect(reading.declared).toEqual({ outcome: 'finished' });
    expect(reading.last_message).toMatch(/Quoted\.\n```\nBye\.$/);
  }
});

test('a huge line of plain text keeps its characters whole', () => {
  const { last_message } = read('text', Buffer.from(`${filler('€', 66_000)}\n`));
  expect(last_message).toMatch(/^€+$/);
});
