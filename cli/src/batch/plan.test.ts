import { expect, test } from '@jest/globals';
import type { TaskFlags } from '../flags/task.ts';
import { plan } from './plan.ts';
import { parseBatch } from './read.ts';

const CHECKOUT = { url: '/home/me/app', ref: 'abc123' };
const REMOTE = 'git@example.com:me/app.git';

function planOne(fields: object, flags: TaskFlags = {}, inCheckout = true) {
  const source = { place: '', value: { instructions: 'Work', ...fields }, folder: '/batches' };
  const { tasks, faults } = plan([source], flags, inCheckout ? CHECKOUT : undefined);
  return { request: tasks[0]?.request, faults };
}

test("--without names the project's defaults to leave out, and no other word", () => {
  const flags: TaskFlags = { project: 'shop', without: ['review'] };
  expect(planOne({}, flags).request).toMatchObject(flags);
  expect(planOne({ without: 'reveiw' }, flags).faults).toEqual([
    expect.stringMatching(/^without\[0\]: .*"review"/),
  ]);
});

test.each<[string, object, TaskFlags, object | undefined]>([
  ['nothing', {}, {}, CHECKOUT],
  ['a ref', {}, { ref: 'main', push: true }, { url: CHECKOUT.url, ref: 'main', push: true }],
  ['a URL', {}, { repo: REMOTE }, { url: REMOTE }],
  ['--no-repo', {}, { repo: false }, undefined],
  ['repo: false', { repo: false }, { repo: REMOTE }, undefined],
  ['its own repo under --no-repo', { repo: { url: REMOTE } }, { repo: false }, { url: REMOTE }],
  ['a path beside the file', { repo: { url: '../lib' } }, { ref: 'main' }, { url: '/lib' }],
  ['start_from', { start_from: 'first' }, {}, undefined],
  ['start_from under --repo', { start_from: 'first' }, { repo: REMOTE, ref: 'v1' }, undefined],
])(
  'inside a checkout, a task that gives %s gets the right repository',
  (_, fields, flags, repo) => {
    const { request, faults } = planOne(fields, flags);
    expect(faults).toEqual([]);
    expect(request?.repo).toEqual(repo);
  },
);

test('flags are defaults, which an entry adds to or overrides', () => {
  const flags = { tag: ['nightly'], agent: 'codex', model: 'a', verify: 'make', setup: 'npm ci' };
  const { request } = planOne({ tags: ['ui'], agent: { model: 'b' }, verify: 'npm test' }, flags);
  expect(request).toMatchObject({
    tags: ['nightly', 'ui'],
    agent: { type: 'codex', model: 'b' },
    verify: 'npm test',
    setup: 'npm ci',
  });
});

test.each([
  [{ instructions: undefined }, 'instructions: is required'],
  [{ agent: { modle: 'x' } }, 'agent.modle: is not a known field'],
  [{ tags: ['a', 1.5] }, expect.stringMatching(/^tags\[1\]: .*string/)],
  [{ timeout_seconds: '3,600' }, expect.stringMatching(/^timeout_seconds: .*number/)],
  [{ timeout_seconds: '' }, expect.stringMatching(/^timeout_seconds: .*number/)],
  [{ priority: 'Urgent' }, expect.stringMatching(/^priority: .*"high"/)],
  [{ not_before: '2030-03-04 22:00' }, expect.stringMatching(/^not_before: .*its zone/)],
  [{ tags: 'ui, api' }, expect.stringMatching(/^tags: .*array/)],
  [{ repo: { url: 'ext::sh' } }, expect.stringMatching(/^repo\.url: must be/)],
  [{ repo: { push: true } }, expect.stringMatching(/^repo\.url: is required/)],
  [{ instructions: '\u0001'.repeat(400_000) }, expect.stringMatching(/limit of 2 MB/)],
])('a fault names its field (%#)', (fields, fault) => {
  expect(planOne(fields, {}, false).faults).toEqual([fault]);
});

test('values are read as people type them', () => {
  const [entry] = parseBatch(
    Buffer.from(`
      name: 2026
      priority: High
      timeout_seconds: "600"
      max_attempts: 05
      tags: nightly
      not_before: 2030-03-04 23:00 +0100
      metadata: { ticket: 1234, agent: 007, urgent: true }
      agent: { max_budget_usd: $2.50 }
      repo: { ref: 2.10, push: Yes }`),
  );
  const { request, faults } = planOne(entry!.value as object, { tag: ['ci'] });
  expect(faults).toEqual([]);
  expect(request).toMatchObject({
    name: '2026',
    priority: 'high',
    timeout_seconds: 600,
    max_attempts: 5,
    not_before: '2030-03-04T23:00:00+01:00',
    tags: ['ci', 'nightly'],
    metadata: { ticket: '1234', agent: '007', urgent: 'true' },
    agent: { max_budget_usd: 2.5 },
    repo: { ref: '2.10', push: true },
  });
});
