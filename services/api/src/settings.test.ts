import { parseSettings } from '@debrief/shared/settings';
import { expect, test } from '@jest/globals';
import { apiSettings } from './settings.ts';

const read = (env: Record<string, string>) =>
  parseSettings(apiSettings, {
    MONGODB_URL: 'mongodb://127.0.0.1/debrief',
    REDIS_URL: 'redis://127.0.0.1',
    DEBRIEF_TOKEN: 'tester:test-token-0123456789',
    ...env,
  });

test('by default nothing expires, and people would hear of what needs them', () => {
  expect(read({}).DEBRIEF_RETAIN_DAYS).toBeUndefined();
  expect(read({}).DEBRIEF_NOTIFY_ON).toEqual(['waiting_on_you', 'blocked']);
  expect(read({ DEBRIEF_NOTIFY_ON: 'done, blocked' }).DEBRIEF_NOTIFY_ON).toEqual([
    'done',
    'blocked',
  ]);
});

test.each([
  ['DEBRIEF_NOTIFY_URL', 'https://ntfy.example.com/hunter2'],
  ['DEBRIEF_NOTIFY_URL', 'teams+https://example.com/hunter2'],
  ['DEBRIEF_NOTIFY_URL', 'ntfy+https://user:hunter2@ntfy.example.com'],
  ['DEBRIEF_NOTIFY_URL', 'ntfy+https://ntfy.example.com/a,slack+hooks.slack.com/hunter2'],
  ['DEBRIEF_NOTIFY_ON', 'waiting'],
  ['DEBRIEF_RETAIN_DAYS', 'a month'],
])('%s=%s is refused by name, with no secret repeated', (name, value) => {
  expect(() => read({ [name]: value })).toThrow(name);
  expect(() => read({ [name]: value })).not.toThrow('hunter2');
});
