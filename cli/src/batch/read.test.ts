import { describe, expect, test } from '@jest/globals';
import { parseBatch } from './read.ts';

const TASKS = [
  { instructions: 'Mend the café menu\n# not a comment\n', tags: ['a'] },
  { instructions: 'See https://example.com // later', agent: { type: 'codex' } },
];
const [FIRST, SECOND] = TASKS.map((task) => JSON.stringify(task));
const YAML_LIST = `- instructions: |
    Mend the café menu
    # not a comment
  tags: [a]
  name:
- instructions: See https://example.com // later
  agent: { type: codex }
`;

const FORMATS = {
  'JSON Lines': `${FIRST}\n${SECOND}\n`,
  'JSON Lines with comments': `# Tonight\n\n${FIRST},\n  // The other\n \n  ${SECOND}`,
  'JSON Lines joined from two files': `${FIRST}\n\ufeff${SECOND}\n\u001a`,
  'JSON on one line': JSON.stringify(TASKS),
  'JSON with tabs': JSON.stringify(TASKS, null, '\t'),
  'JSON with comments and a last comma': `// Tonight\n[\n${FIRST},\n# The other\n${SECOND},\n]`,
  'JSON under tasks': JSON.stringify({ tasks: TASKS }, null, 2),
  YAML: `# Tonight\n\n${YAML_LIST}`,
  'YAML in a code fence': `\`\`\`yaml\n${YAML_LIST}\`\`\`\n`,
  'YAML under tasks': `tasks:\n${YAML_LIST}`,
  'YAML documents': `---\n${FIRST}\n---\n${SECOND}\n---\n`,
};
const SAVINGS = {
  plain: (text: string) => Buffer.from(text),
  'CRLF and a BOM': (text: string) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
  CR: (text: string) => Buffer.from(text.replaceAll('\n', '\r')),
  'UTF-16': (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'UTF-16BE with no BOM': (text: string) => Buffer.from(text, 'utf16le').swap16(),
};

const lineOf = expect.any(Function);
const parse = (text: string) => parseBatch(Buffer.from(text));

describe.each(Object.entries(FORMATS))('%s', (_, text) => {
  test.each(Object.entries(SAVINGS))('gives the same tasks saved as %s', (_, save) => {
    expect(parseBatch(save(text)).map(({ value }) => value)).toEqual(TASKS);
  });
});

test('one object is a batch of one', () => {
  expect(parse(JSON.stringify(TASKS[0], null, 2))).toEqual([{ line: 1, lineOf, value: TASKS[0] }]);
  expect(parse(`\n${FIRST}`)).toEqual([{ line: 2, lineOf, value: TASKS[0] }]);
});

test('each entry knows its line', () => {
  expect(parse(FORMATS.YAML).map(({ line }) => line)).toEqual([3, 8]);
  expect(parse(FORMATS['JSON Lines with comments']).map(({ line }) => line)).toEqual([3, 6]);
});

test('YAML entries can share fields through an anchor', () => {
  const [, second] = parse(
    '- &base { instructions: a, verify: make }\n- { <<: *base, instructions: b }',
  );
  expect(second?.value).toEqual({ instructions: 'b', verify: 'make' });
});

test.each([
  ['a cut-off line', `${FIRST}\n\n{"instructions": "x`, /line 3 is not JSON/],
  ['a missing comma', `[\n${FIRST}\n${SECOND}]`, /line 3/],
  ['a field given twice', 'instructions: a\ninstructions: b', /unique.*line 2/],
  ['a no-break space', 'name: a\nverify:\u00a0b\ninstructions: c', /line 2 has a no-break space/],
  ['a YAML tag', 'instructions: !important a', /line 1/],
  ['text that YAML would cut at a hash', '- instructions: Fix issue #12 today', /line 1.*quotes/],
])('%s is refused with its line', (_, text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('a legacy encoding is refused, not misread', () => {
  expect(() => parseBatch(Buffer.from(FORMATS.YAML, 'latin1'))).toThrow('Save it as UTF-8');
});
