import { expect, test } from '@jest/globals';
import type { Interaction } from '@debrief/shared/task';
import { taskPassages, unseenIn } from './passages.ts';

const entry = (type: Interaction['type'], content: string, shortened?: true) => ({
  type,
  content,
  shortened,
  timestamp: '2030-01-01T00:00:00Z',
});
const passagesOf = (...interactions: Interaction[]) =>
  taskPassages({ instructions: 'Add a cache', interactions, continuing: true });

test('a conversation is told a new answer, and not the entries that were cut to make room for it', () => {
  const told = passagesOf(
    entry('follow_up', 'Add expiry'),
    entry('question', 'Which kind?'),
    entry('answer', 'In memory'),
  );
  const now = passagesOf(
    entry('follow_up', 'Add', true),
    entry('question', 'Which kind?'),
    entry('answer', 'In', true),
    entry('question', 'Which size?'),
    entry('answer', 'Small'),
  );
  expect(unseenIn(new Set(told.map(({ id }) => id)), now)).toEqual([now.at(-1)]);
});
