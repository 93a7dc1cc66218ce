import { LIMITS } from '@debrief/shared/task';
import { describe, expect, test } from '@jest/globals';
import { claude, gemini, jsonLines, read } from '../../../test/support/logs.ts';

const readClaude = (...records: unknown[]) => read('claude', jsonLines(...records));

/** The same words must read alike as a block, as plain text, and as deltas of one character. */
function readWords(text: string) {
  const [first, ...others] = [
    readClaude(claude.says(text)),
    read('text', text),
    read('gemini', jsonLines(...Array.from(text, gemini.says))),
  ].map(({ summary, declared }) => ({ summary, declared }));
  expect(others).toEqual([first, first]);
  return first!;
}

describe('the summary', () => {
  test.each([
    [
      'everything after the heading',
      'Intro\n## Summary\n\nOne.\n\n## Notes\nTwo.\n',
      'One.\n\n## Notes\nTwo.',
    ],
    ['after the last heading', '## Summary\nOld.\n## Summary\nNew.', 'New.'],
    [
      'less any Outcome line',
      '## Summary\nOutcome: great\nOne.\n**Outcome:** finished\nTwo.',
      'One.\nTwo.',
    ],
    [
      'with its code fences whole',
      '## Summary\n```\n## Summary\nOutcome: x\n```',
      '```\n## Summary\nOutcome: x\n```',
    ],
    ['after a fence in a list', '- ```sh\n  ls\n  ```\n## Summary\nOne.', 'One.'],
    ['after inline code in three backticks', '```ls``` lists\n## Summary\nOne.', 'One.'],
    ['directly under HTML', '</details>\n## Summary\nOne.', 'One.'],
    ['with CRLF', '## Summary \r\nOne.\r\nTwo.\r\n', 'One.\nTwo.'],
    ['with a no-break space', '##\u00a0Summary\nOne.', 'One.'],
    [
      'from the exact heading before any other',
      '## Summary\nOne.\n### Summary\nTwo.',
      'One.\n### Summary\nTwo.',
    ],
  ])('is read %s', (_, text, summary) => {
    expect(readWords(text).summary).toBe(summary);
  });

  test.each([
    '### Summary\n',
    '# SUMMARY\n',
    '## summary\n',
    '## Summary:\n',
    '## Summary of changes\n',
    '## ✅ Summary\n',
    '## **Summary**\n',
    '**Summary**\n',
    '**Summary:** ',
    '**Summary**: ',
    '**Summary** - ',
    '**Summary of Changes:**\n',
    'Summary: ',
    'summary:\n',
  ])('follows the variant heading %j', (heading) => {
    expect(readWords(`All done.\n${heading}It works.`).summary).toBe('It works.');
  });

  test.each([
    'I will end with a ## Summary section.\nOne.',
    '`## Summary`\nOne.',
    '> ## Summary\n> One.',
    '    ## Summary\nOne.',
    '```md\n## Summary\nOne.\n```',
    '````\n```\n## Summary\nOne.\n````',
    '~~~\n```\n## Summary\nOne.\n~~~',
    '## Summaryish\nOne.',
    'Summary statistics are in the report.',
    '**Summary** is the name of the new page.',
    'Text\u2028## Summary\nOne.',
    '## Summary\n  \n',
  ])('is not found in %j', (text) => {
    expect(readWords(text).summary).toBeUndefined();
  });

  test('never comes from a prompt, thinking, a tool or a sub-agent', () => {
    const decoy = '## Summary\nNot this.';
    const { summary } = readClaude(
      claude.hears(decoy),
      claude.thinks(decoy),
      claude.calls('Write', { content: decoy }),
      claude.gets(decoy),
      claude.says(decoy, {}, { parent_tool_use_id: 'call-1' }),
      claude.result(),
    );
    expect(summary).toBeUndefined();
  });

  test('outlasts later messages, a later variant heading and an empty result', () => {
    const records = [
      claude.says('## Summary\nKept.'),
      claude.says('Summary: lost.'),
      claude.result(),
    ];
    expect(readClaude(...records).summary).toBe('Kept.');
  });

  test('takes a variant heading in any block of the final message, and in no earlier one', () => {
    const variant = claude.says('Summary: found.', { id: 'a' });
    expect(readClaude(variant, claude.says('Bye.', { id: 'a' })).summary).toBe('found.');
    expect(readClaude(variant, claude.says('Bye.', { id: 'b' })).summary).toBeUndefined();
  });

  test('comes from the result when the log holds nothing else', () => {
    expect(readClaude(claude.result({ result: '## Summary\nAlone.' })).summary).toBe('Alone.');
  });

  test('is whole at the limit, and cut with a mark above it', () => {
    const full = 'x'.repeat(LIMITS.message);
    const summaryOf = (body: string) => read('text', `## Summary\n${body}`).summary!;
    expect(summaryOf(`${full}${'\n'.repeat(200_000)}`)).toBe(full);
    for (const body of [`${full}x`, `${full}\n\n\nmore`, '🚀\n'.repeat(100_000)]) {
      expect(summaryOf(body)).toMatch(/\[cut: the whole text is in the log\]$/);
      expect(Buffer.byteLength(summaryOf(body))).toBeLessThanOrEqual(LIMITS.message);
    }
  });
});

describe('the Outcome line', () => {
  test.each([
    ['Outcome: finished', { outcome: 'finished' }],
    ['**Outcome: Finished.**', { outcome: 'finished' }],
    ['`Outcome: finished`', { outcome: 'finished' }],
    ['Outcome: unfinished - the docs', { outcome: 'unfinished', detail: 'the docs' }],
    ['Outcome: not finished', { outcome: 'unfinished' }],
    ['**Outcome:** blocked — on `API_KEY`', { outcome: 'blocked', detail: 'on `API_KEY`' }],
    ['Outcome: blocked - `npm` is missing', { outcome: 'blocked', detail: '`npm` is missing' }],
    ['Outcome: finished\nOutcome: unfinished', { outcome: 'unfinished' }],
    ['Outcome: finishedish', { outcome: 'unfinished', detail: 'finishedish' }],
    ['I would write Outcome: finished here', undefined],
    ['```\nOutcome: finished\n```', undefined],
  ])('%j reads as %j', (text, declared) => {
    expect(readWords(text).declared).toEqual(declared);
  });

  test('"finished" lapses when the agent works on, but not when it ticks off its list', () => {
    const finished = claude.says('Outcome: finished');
    expect(readClaude(finished, claude.calls('Bash', {})).declared).toBeUndefined();
    expect(readClaude(finished, claude.calls('TodoWrite', {})).declared).toEqual({
      outcome: 'finished',
    });
  });
});

test('the last message keeps its end, however long it is', () => {
  const { last_message } = read('text', 'A line of output.\n'.repeat(100_000), 'Shall I go on?');
  expect(last_message.length).toBeLessThanOrEqual(16 * 1024);
  expect(last_message).toMatch(/output\.\nShall I go on\?$/);
});
