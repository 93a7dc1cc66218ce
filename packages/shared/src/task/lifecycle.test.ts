import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { newTask } from './create.ts';
import type { Ending } from './ending.ts';
import type { TaskEvent } from './lifecycle/events.ts';
import { applyChange, transition } from './lifecycle.ts';
import { LIMITS } from './limits.ts';
import { handlingOf, holdDurationMs, reasonSchema, retryDelayMs } from './reasons.ts';
import { publicTask } from './public.ts';
import { holdsLease, type RunResult, type TaskRecord } from './record.ts';
import { type CreateTask, createTaskSchema } from './requests.ts';
import { type Brief, taskSchema } from './schema.ts';

const NOW = new Date('2030-01-01T00:00:00Z');
const ASKED = { id: 'call', items: [{ question: 'Which?', options: [], multi_select: false }] };
const FAILED_VERIFY = { verify: { command: 'check', exit_code: 1, output: '' } };

const create = (fields: Partial<CreateTask> = {}) =>
  newTask(createTaskSchema.parse({ instructions: 'Do it', ...fields }), { by: 'test', now: NOW });

const brief = (fields: Partial<Brief>): Brief => ({
  goal: 'Do it',
  current_state: '',
  finished: true,
  stage: 'review',
  source: 'agent',
  reason: '',
  evidence: {},
  ...fields,
});

type Move = (task: TaskRecord) => TaskEvent;
const claim: Move = (task) => ({
  type: 'claimed',
  delivery: task.delivery,
  claim: { id: `run-${task.rev}`, runner: 'r', runner_id: 'r', format: 'text', lease_ms: 1 },
});
const end =
  (ending: Ending, rest: Partial<RunResult> = {}): Move =>
  (task) => ({
    type: 'run_ended',
    run: task.run?.id ?? '',
    result: { ending, chunks: 0, ...rest },
  });
const judge =
  (verdict: Brief, summary?: string, question?: typeof ASKED): Move =>
  (task) => ({
    type: 'judged',
    judgement: {
      request: task.judging?.request ?? 0,
      run_number: task.run?.number ?? 0,
      brief: verdict,
      summaries: summary ? [{ run_number: task.run?.number ?? 0, summary }] : [],
      question,
    },
  });
const complete = end({ outcome: 'completed' });
const asks = end({ outcome: 'question', question: ASKED });
const fault = end({ outcome: 'failed', reason: 'api_error', error: 'down' });
const answer: Move = () => ({ type: 'answered', answer: { answer: 'This' }, by: 'test' });
const followUp =
  (interrupt = false): Move =>
  () => ({ type: 'followed_up', message: { content: 'More', interrupt }, by: 'test' });
const cancel: Move = () => ({ type: 'cancelled' });
const retry: Move = () => ({ type: 'retried', overrides: {} });

function play(start: TaskRecord, ...moves: Move[]): TaskRecord {
  return moves.reduce((task, move) => {
    const change = transition(task, move(task), NOW);
    if ('refused' in change) throw new Error(change.refused);
    return applyChange(task, change);
  }, start);
}

describe('the lifecycle', () => {
  test('a retry that allows a host answers an open question, and any other is refused', () => {
    const asking = play(create(), claim, asks);
    expect(() => play(asking, retry)).toThrow('wrong_state');
    const sandbox = { allow_hosts: ['example.org'] };
    const allow: Move = () => ({ type: 'retried', overrides: { sandbox }, by: 'ann' });
    const allowed = play(asking, allow);
    expect(allowed).toMatchObject({ state: 'queued', question: undefined, sandbox });
    expect(allowed.interactions?.at(-1)).toMatchObject({
      type: 'answer',
      by: 'ann',
      content: expect.stringContaining('now allows example.org'),
    });
    expect(() => play(allowed, allow)).toThrow('wrong_state');
  });

  test('a task fails at its third fault in a row, and a retry starts the count again', () => {
    const twice = play(create(), claim, fault, claim, fault);
    expect(twice).toMatchObject({ state: 'queued', held_until: '2030-01-01T00:00:02.000Z' });
    const failed = play(twice, claim, fault);
    expect(failed).toMatchObject({
      state: 'failed',
      status: 'waiting_on_you',
      brief: { source: 'facts' },
    });
    expect(play(failed, retry, claim, fault)).toMatchObject({
      state: 'queued',
      held_until: undefined,
    });
  });

  test('waits double up to their caps', () => {
    expect([1, 2, 3, 4, 30].map(retryDelayMs)).toEqual([0, 2000, 4000, 8000, 300_000]);
    expect([1, 2, 30].map((n) => holdDurationMs('rate_limit', n))).toEqual([
      30_000, 60_000, 900_000,
    ]);
    expect(holdDurationMs('auth', 9)).toBe(60_000);
  });

  test('an id that an agent uses twice still names one question', () => {
    const task = play(create(), claim, asks, answer, claim, asks);
    const [first, answered, second] = task.interactions!.map((entry) => entry.tool_use_id);
    expect(answered).toBe(first);
    expect(second).not.toBe(first);
  });

  test('a cancelled task cannot be claimed again until its old run has let go', () => {
    const again = play(create(), claim, cancel, retry);
    expect(() => play(again, claim)).toThrow('stale');
    expect(play(again, complete, claim)).toMatchObject({ state: 'running', run: { number: 2 } });
  });

  test('a task cancelled before its dependencies were done waits for them again', () => {
    expect(play(create({ depends_on: ['0123456789abcdef'] }), cancel, retry).state).toBe('pending');
  });

  test('the summary of an overtaken run is kept, and its brief is not', () => {
    const task = play(create(), claim, complete, followUp(), judge(brief({}), 'First'));
    expect(task).toMatchObject({ state: 'queued', summary: 'First' });
    expect(task.brief).toBeUndefined();
  });
});

describe('over random events', () => {
  const failures = reasonSchema.options.filter((reason) => handlingOf(reason) !== 'explain');
  const moves = fc.oneof(
    { weight: 6, arbitrary: fc.constant(claim) },
    {
      weight: 4,
      arbitrary: fc.constantFrom(
        complete,
        asks,
        end(
          { outcome: 'completed' },
          { evidence: { review: { verdict: 'approved', agent: 'a' } } },
        ),
        end({ outcome: 'completed' }, { evidence: FAILED_VERIFY, cost_usd: 0.1 }),
      ),
    },
    {
      weight: 2,
      arbitrary: fc
        .constantFrom(...failures)
        .map((reason) => end({ outcome: 'failed', reason, error: 'e' })),
    },
    {
      weight: 4,
      arbitrary: fc.constantFrom(
        judge(brief({}), 'Done'),
        judge(brief({ finished: false }), undefined, ASKED),
        judge(brief({ finished: false, blocked_on: 'access' })),
      ),
    },
    {
      weight: 8,
      arbitrary: fc.constantFrom<Move>(
        answer,
        followUp(),
        followUp(true),
        cancel,
        retry,
        () => ({ type: 'released' }),
        () => ({ type: 'resummarized' }),
        () => ({ type: 'pinned', pin: { status: 'done' } }),
        () => ({ type: 'pinned' }),
        () => ({ type: 'waiting', wait: { reason: 'auth', blocked: true } }),
        () => ({ type: 'rerouted', agent: { type: 'codex' } }),
        (task) => ({ type: 'lease_expired', run: task.run?.id ?? '', chunks: 0 }),
        (task) => ({ type: 'checkpointed', run: task.run?.id ?? '', checkpoint: {} }),
      ),
    },
  );

  function checkStep(before: TaskRecord, after: TaskRecord) {
    expect(after.rev).toBe(before.rev + 1);
    expect(after.cost_usd ?? 0).toBeGreaterThanOrEqual(before.cost_usd ?? 0);
    const earlier = before.interactions ?? [];
    expect(after.interactions?.slice(0, earlier.length) ?? []).toEqual(earlier);
    if (holdsLease(before)) expect(after.run?.id).toBe(before.run?.id);
    // Each time a task becomes claimable, a job with a new id must go out.
    const claimable = (task: TaskRecord) => task.state === 'queued' && !holdsLease(task);
    if (claimable(after) && !claimable(before))
      expect(after.delivery).toBeGreaterThan(before.delivery);
  }

  function checkTask(task: TaskRecord) {
    taskSchema.parse(publicTask(task, 'http://debrief.test'));
    expect(task.lease_renewed_at !== undefined).toBe(holdsLease(task));
    if (task.state === 'running') expect(holdsLease(task)).toBe(true);
    if (task.state === 'summarizing') expect(task.judging).toBeDefined();
    if (task.state === 'awaiting_answer') expect(task.question?.source).toBe('tool');
    if (task.question) expect(['awaiting_answer', 'completed']).toContain(task.state);
    if (task.status === 'done' && !task.pin)
      expect(task).toMatchObject({ state: 'completed', brief: { finished: true } });

    const ids = (type: string) =>
      (task.interactions ?? [])
        .filter((entry) => entry.type === type)
        .map((entry) => entry.tool_use_id);
    for (const type of ['question', 'answer'])
      expect(new Set(ids(type)).size).toBe(ids(type).length);
    expect(ids('question')).toEqual(expect.arrayContaining(ids('answer')));
  }

  test('every invariant holds, and the transitions taken are just those in the manual', () => {
    const reached = new Set<string>();
    const property = fc.property(
      fc.boolean(),
      fc.array(moves, { minLength: 30, maxLength: 80 }),
      (waits, sequence) => {
        let task = create({
          verify_retries: 1,
          review: waits ? undefined : {},
          depends_on: waits ? ['0123456789abcdef'] : undefined,
        });
        const past: TaskEvent[] = [];
        for (const move of sequence) {
          const event = move(task);
          const change = transition(task, event, NOW);
          if ('refused' in change) continue;
          const next = applyChange(task, change);
          checkStep(task, next);
          checkTask(next);
          expect(change.notify?.status).toBe(next.status === task.status ? undefined : next.status);
          if (next.state !== task.state) reached.add(`${task.state} ${next.state}`);
          task = next;
          if (['claimed', 'run_ended', 'lease_expired', 'judged'].includes(event.type))
            past.push(event);
        }
        // A job or a run that comes back late changes nothing.
        for (const event of past) expect(transition(task, event, NOW)).toHaveProperty('refused');
      },
    );
    fc.assert(property, { seed: 20_300_101, numRuns: 300 });

    expect([...reached].sort()).toEqual(documentedTransitions().sort());
  });
});

function documentedTransitions(): string[] {
  const manual = readFileSync(new URL('../../../../docs/runs.md', import.meta.url), 'utf8');
  const [, section = ''] = /## States(.*?)\n## /s.exec(manual) ?? [];
  return [...section.matchAll(/^\| (`.*?) \| `(\w+)` \|/gm)].flatMap(([, from, to]) =>
    from!.match(/\w+/g)!.map((state) => `${state} ${to}`),
  );
}

describe('the limit on interactions', () => {
  const question = 'x'.repeat(LIMITS.message);
  const asksAtLength = end({
    outcome: 'question',
    question: { items: [{ question, options: [], multi_select: false }] },
  });
  const rounds = Array.from({ length: 40 }, () => [claim, asksAtLength, cancel, retry]).flat();
  const full = () => play(create(), ...rounds);

  test('holds for questions that are cancelled and asked again', () => {
    expect(full().interactions).toHaveLength(LIMITS.interactions / LIMITS.message);
  });

  test('lets an open question be answered, and then opens no more', () => {
    const answered = play(full(), claim, asks, answer);
    expect(answered.interactions?.slice(-2)).toMatchObject([
      { type: 'question', content: 'Which?' },
      { type: 'answer', content: 'This' },
    ]);
    expect(play(answered, claim, asks)).toMatchObject({
      state: 'failed',
      state_reason: 'interactions_limit',
      interactions: answered.interactions,
    });
    const inProse = judge(brief({ finished: false }), undefined, ASKED);
    expect(play(answered, claim, complete, inProse).question).toBeUndefined();
  });
});
