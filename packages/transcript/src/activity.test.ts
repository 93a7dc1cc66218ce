import type { Format } from '@debrief/shared/fleet';
import { expect, test } from '@jest/globals';
import { formatOf, recording, recordingsIn } from '../../../test/support/logs.ts';
import { createActivityDecoder } from './activity.ts';

function activity(format: Format, log: string) {
  const decoder = createActivityDecoder(format);
  return [...decoder.push(Buffer.from(log)), ...decoder.end()];
}

function wordsOf(name: string) {
  const events = activity(formatOf(name), recording(name));
  return events.flatMap((event) => (event.type === 'text' ? [event] : []));
}

test.each(['claude', 'codex', 'gemini'] as const)(
  '%s shows each call, then its result',
  (format) => {
    const events = activity(format, recording(`${format}/tools-summary`));
    const [call, result] = events.filter((event) => event.type !== 'text').slice(-2);
    expect(call).toMatchObject({
      type: 'tool_call',
      input: { command: expect.stringContaining('cat hello.txt') },
    });
    expect(result).toEqual({
      type: 'tool_result',
      id: call!.id,
      output: expect.stringMatching(/^hello/),
      failed: false,
    });
  },
);

test('no words are shown twice, though partial messages and the result repeat them', () => {
  const text = 'Done.\n\n## Summary\nUsed PostgreSQL as requested.';
  expect(wordsOf('claude/partial-messages')).toEqual([{ type: 'text', text, main: true }]);
});

test("a sub-agent's words are marked as such", () => {
  expect(wordsOf('claude/subagent-background').map(({ main }) => main)).toEqual([
    true,
    false,
    true,
  ]);
});

test('plain text comes a line at a time, the unended one last', () => {
  const decoder = createActivityDecoder('text');
  const line = (text: string) => ({ type: 'text', text, main: true, delta: true });
  expect(decoder.push(Buffer.from('one\r\n\ntw'))).toEqual([line('one\n'), line('\n')]);
  expect(decoder.push(Buffer.from('o'))).toEqual([]);
  expect(decoder.end()).toEqual([line('two\n')]);
});

test('decoding can resume inside any line, and gives the events of the lines after it', () => {
  for (const name of recordingsIn('claude', 'codex', 'gemini')) {
    const decode = (log: string) => activity(formatOf(name), log);
    const lines = recording(name).split(/(?<=\n)/);
    const events = lines.map(decode);
    for (const index of lines.keys()) {
      expect(decode(lines.slice(index).join('').slice(1))).toEqual(events.slice(index + 1).flat());
    }
  }
});

test.each(['claude', 'text'] as const)('a huge line of %s is cut, with a mark', (format) => {
  const content = [{ type: 'text', text: 'é'.repeat(5_000_000) }];
  const line = JSON.stringify({ type: 'assistant', message: { content } });
  const shown = JSON.stringify(activity(format, `${line}\n`));
  expect(shown).toContain('é\\n[cut: the whole text is in the log]');
  expect(Buffer.byteLength(shown)).toBeLessThan(5_000_000);
});
