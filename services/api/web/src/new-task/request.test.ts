import { DEFAULT_FIELDS, taskRequestSchema } from '@debrief/shared/project';
import { createTaskSchema } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { FIELDS } from './fields.ts';
import { toRequest, toTexts } from './request.ts';

const read = (name: string, text: string) =>
  toRequest(taskRequestSchema, FIELDS, { instructions: 'x', [name]: text });

test('every field of a task has a control', () => {
  const { agent, repo, review } = createTaskSchema.shape;
  const parts = Object.entries({ agent, repo, review }).flatMap(([name, schema]) =>
    Object.keys(schema.unwrap().shape).map((part) => `${name}.${part}`),
  );
  const names = new Set(FIELDS.map(({ name }) => name));
  const missing = [...DEFAULT_FIELDS, ...parts].filter((name) => !names.has(name));
  expect(missing.toSorted()).toEqual(['agent', 'attachments', 'repo']);
});

test.each([
  ['timeout_seconds', '1h', '1h'],
  ['timeout_seconds', '1h30m', '90m'],
  ['timeout_seconds', '1,5 Hours', '90m'],
  ['timeout_seconds', '2 min 5 sec', '125s'],
  ['timeout_seconds', ' 90 ', '90s'],
  ['agent.max_budget_usd', '$5', '$5'],
  ['agent.max_budget_usd', '2,50', '$2.5'],
  ['agent.max_budget_usd', '.5 USD', '$0.5'],
  ['agent.fallback', 'codex,opencode: local:7b', 'codex, opencode:local:7b'],
  ['tags', 'a,, b :(', 'a, b :('],
  ['metadata', 'a = 1\n\nb=x=y', 'a=1\nb=x=y'],
])('%s: "%s" is read as %s', (name, text, written) => {
  expect(toTexts(read(name, text).request!)[name]).toBe(written);
});

test.each([
  ['timeout_seconds', '1h 30', 'must be a time, such as 90s, 45m or 1h 30m'],
  ['timeout_seconds', '500ms', 'must be a time'],
  ['timeout_seconds', '1,000', 'must be a time'],
  ['timeout_seconds', '-5m', 'must be a time'],
  ['timeout_seconds', '8 days', 'must be at most 604800 seconds'],
  ['agent.max_budget_usd', '1,000', 'must be an amount, such as 5 or 2.50'],
  ['agent.max_budget_usd', '€5', 'must be an amount'],
  ['agent.max_budget_usd', '0', 'must be more than 0'],
  ['max_attempts', '2.5', 'must be a whole number'],
  ['max_attempts', '0', 'must be at least 1'],
  ['agent.allowed_tools', 'Bash(ls, Read', 'has a bracket that is not closed'],
  ['metadata', 'ticket', 'must be one key=value on each line'],
  ['result_schema', '{type: object}', 'must be JSON'],
  ['instructions', ' ', 'is required'],
])('%s: "%s" is refused in plain words', (field, text, message) => {
  expect(read(field, text)).toEqual({
    faults: [{ field, message: expect.stringContaining(message) }],
  });
});
