import type { Fleet, TaskOutline } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { withCurrentWait } from './current-wait.ts';
import { routeWithoutChurn } from './lapsed-holds.ts';

const runner = { name: 'one', account: 'default', agents: ['claude', 'codex'], redis_id: 'r' };
const fleet = { runners: [runner], holds: [], lapsed: [] };
const hold = (agent: string, seconds: number): Fleet['holds'][number] => ({
  account: 'default',
  agent,
  reason: 'rate_limit',
  error: 'Limited.',
  until: new Date(Date.now() + seconds * 1000).toISOString(),
  long: seconds > 120,
});
const queued = (fields: Partial<TaskOutline> = {}) =>
  ({
    state: 'queued',
    agent: { type: 'claude', fallback: [{ type: 'codex' }] },
    assigned: { type: 'claude' },
    ...fields,
  }) as TaskOutline;

test('a task behind a long hold moves to an agent whose hold has just run out', () => {
  const task = queued({
    assigned: { type: 'codex' },
    state_reason: 'rate_limit',
    held_until: hold('claude', -1).until,
  });
  const behind = (seconds: number) =>
    routeWithoutChurn(task, {
      ...fleet,
      holds: [hold('codex', seconds)],
      lapsed: [hold('claude', -1)],
    });
  expect(behind(5 * 3600)).toMatchObject({ type: 'rerouted', agent: { type: 'claude' } });
  expect(behind(30)).toBeUndefined();
});

test.each([
  ['billing', 7 * 86_400, false, true],
  ['billing', 60, false, false],
  ['billing', 60, true, true],
  ['rate_limit', 7 * 86_400, false, false],
] as const)(
  'behind a %s hold with %d s to go, a task that never ran (blocked: %s) is blocked: %s',
  (reason, seconds, before, after) => {
    const task = queued({ agent: { type: 'claude' }, state_reason: reason, blocked: before });
    const event = routeWithoutChurn(task, {
      ...fleet,
      holds: [{ ...hold('claude', seconds), reason }],
    });
    expect(event?.type === 'waiting' && Boolean(event.wait.blocked)).toBe(after);
  },
);

test.each([
  [undefined, 'queue_unavailable'],
  ['shutdown', 'queue_unavailable'],
  ['runner_lost', 'queue_unavailable'],
  ['verify', 'queue_unavailable'],
  ['paused', 'paused'],
  ['no_runner', 'no_runner'],
] as const)('while Redis is full, a task queued for %s says %s', (state_reason, shown) => {
  expect(withCurrentWait(queued({ state_reason }), fleet, 'Full.').state_reason).toBe(shown);
});

test('a runner that has lost Redis is named only when no other can take the task', () => {
  const lost = { ...runner, name: 'two', redis_id: '' };
  const shownWith = (...runners: (typeof runner)[]) =>
    withCurrentWait(queued(), { ...fleet, runners }, undefined);
  expect(shownWith(lost)).toMatchObject({
    state_reason: 'no_runner',
    error: expect.stringContaining('two'),
  });
  expect(shownWith(lost, runner).state_reason).toBeUndefined();
});

test('a limit on a queue hides neither a missing runner nor a fallback', () => {
  const limited = { ...fleet, limits: [{ queue: 'runs-claude', limit: 'limited to 2 at once' }] };
  expect(routeWithoutChurn(queued(), limited)).toMatchObject({ wait: { reason: 'paused' } });
  expect(routeWithoutChurn(queued(), { ...limited, runners: [] })).toMatchObject({
    wait: { reason: 'no_runner' },
  });
  expect(routeWithoutChurn(queued(), { ...limited, holds: [hold('claude', 600)] })).toMatchObject({
    type: 'rerouted',
    agent: { type: 'codex' },
  });
});
