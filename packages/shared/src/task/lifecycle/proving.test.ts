import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { newTask } from '../create.ts';
import type { Ending } from '../ending.ts';
import { applyChange, transition } from '../lifecycle.ts';
import type { Reason } from '../reasons.ts';
import { publicTask } from '../public.ts';
import type { TaskRecord } from '../record.ts';
import { type CreateTask, createTaskSchema } from '../requests.ts';
import { kindOf, lastEndedWorkRun } from '../run-kind.ts';
import { type Brief, type Evidence, taskSchema } from '../schema.ts';
import { dependencyStatus } from '../status.ts';
import type { TaskEvent } from './events.ts';

const NOW = new Date('2030-01-01T00:00:00Z');
const ASKED = { items: [{ question: 'Which?', options: [], multi_select: false }] };
const PASSED = { verify: { command: 'check', exit_code: 0, output: '' } };
const APPROVED = { review: { verdict: 'approved', agent: 'codex' } } as const;
const CHANGES = {
  review: { verdict: 'changes', findings: 'It drops a row.', agent: 'codex' },
} as const;
const FLAGGED: Evidence = { flags: [{ code: 'no_changes', detail: 'Nothing changed.' }] };
const NEVER_DONE: Evidence[] = [
  { verify: { command: 'check', exit_code: 1, output: '' } },
  { ...PASSED, unsaved: [{ path: 'big.bin', detail: 'is too large.' }] },
  { ...PASSED, protected: ['test/a.js'] },
];

const create = (fields: Partial<CreateTask> = {}) =>
  newTask(createTaskSchema.parse({ instructions: 'Do it', repo: { url: '/repo' }, ...fields }), {
    by: 'test',
    now: NOW,
  });

type Move = (task: TaskRecord) => TaskEvent;
const claim: Move = (task) => ({
  type: 'claimed',
  delivery: task.delivery,
  claim: { id: `run-${task.rev}`, runner: 'r', runner_id: 'r', format: 'text', lease_ms: 1 },
});
/** Every run offers a checkpoint, a reviewer's too. */
const end =
  (evidence: Evidence = PASSED, tree = 'a', ending: Ending = { outcome: 'completed' }): Move =>
  (task) => {
    const checkpoint = { workspace: { tree_sha: tree, files_changed: 1 } };
    const result = { ending, evidence, checkpoint, chunks: 0, exit_code: 0 };
    return { type: 'run_ended', run: task.run?.id ?? '', result };
  };
const fail = (reason: Reason) => end({}, 'a', { outcome: 'failed', reason, error: 'It broke.' });
/** A judge that is shown no evidence but `fields.evidence`, so only the lifecycle knows the facts. */
const judge =
  (fields: Partial<Brief> = {}, more: { declared?: boolean; question?: typeof ASKED } = {}): Move =>
  (task) => {
    const done = {
      goal: '',
      current_state: '',
      finished: true,
      stage: 'review',
      source: 'agent',
    } as const;
    const brief = { ...done, reason: 'So it reads.', evidence: PASSED, ...fields };
    const about = { request: task.judging?.request ?? 0, run_number: lastEndedWorkRun(task) };
    return {
      type: 'judged',
      judgement: { ...about, summaries: [], brief, declared: true, ...more },
    };
  };
const unfinished = judge({ finished: false, next_step: 'the docs' });
const guess = judge({ source: 'rules' }, { declared: false });
const modelDown = judge({ source: 'rules', model_error: 'Down.' }, { declared: false });
const throws: Move = (task) => ({
  type: 'judging_failed',
  request: task.judging?.request ?? 0,
  error: 'Bad log.',
});
const followUp: Move = () => ({
  type: 'followed_up',
  message: { content: 'More', interrupt: true },
  by: 'test',
});
const retry: Move = () => ({ type: 'retried', overrides: {}, by: 'test' });
const resummarize: Move = () => ({ type: 'resummarized' });
const cancel: Move = () => ({ type: 'cancelled', by: 'test' });

function play(start: TaskRecord, ...moves: Move[]): TaskRecord {
  return moves.reduce((task, move) => {
    const change = transition(task, move(task), NOW);
    if ('refused' in change) throw new Error(change.refused);
    return applyChange(task, change);
  }, start);
}
const seen = (task: TaskRecord) => taskSchema.parse(publicTask(task, 'http://debrief.test'));

describe('a nudge', () => {
  const ran = play(create({ nudges: 1 }), claim, end());

  test.each([
    ['unfinished work', unfinished, 'the docs'],
    ['a guess', guess, 'without an Outcome line'],
    ['a guess after the model failed', modelDown, 'without an Outcome line'],
    ['a flag', judge({ evidence: FLAGGED }), 'Nothing changed.'],
  ])('is due for %s, and says what was seen', (_, verdict, words) => {
    expect(play(ran, verdict)).toMatchObject({
      state: 'queued',
      status: 'working',
      interactions: [{ type: 'follow_up', by: 'debrief', content: expect.stringContaining(words) }],
    });
  });

  test.each([
    ['finished work', judge(), 'done'],
    ["a model's verdict of done", judge({ source: 'model' }, { declared: false }), 'done'],
    [
      'an Outcome line that the rules confirm',
      judge({ source: 'rules', model_error: 'Down.' }),
      'done',
    ],
    ['a question', judge({ finished: false }, { question: ASKED }), 'waiting_on_you'],
    ['a blocker', judge({ finished: false, blocked_on: 'Legal' }), 'blocked'],
  ])('is not due for %s', (_, verdict, status) => {
    expect(play(ran, verdict)).toMatchObject({
      state: 'completed',
      status,
      interactions: undefined,
    });
  });

  test('once spent, leaves a guess waiting and flagged work done, until a person acts', () => {
    const again = play(ran, guess, claim, end());
    expect(play(again, guess).status).toBe('waiting_on_you');
    expect(play(again, modelDown, resummarize, guess).status).toBe('waiting_on_you');
    expect(play(again, judge({ evidence: FLAGGED })).status).toBe('done');
    expect(play(again, guess, followUp, claim, end(), guess).state).toBe('queued');
  });
});

describe('a review', () => {
  const task = create({ agent: { model: 'big' }, review: { type: 'codex', rounds: 1 } });
  const reviewing = play(task, claim, end(), judge(), claim);

  test('is run by the reviewer, and its findings go back to the author', () => {
    expect(reviewing.run).toMatchObject({ kind: 'review', agent: 'codex', model: undefined });
    const mending = play(reviewing, end(CHANGES), claim);
    expect(mending.run).toMatchObject({ kind: 'work', agent: 'claude', model: 'big' });
    expect(mending.interactions).toMatchObject([{ by: 'review', content: 'It drops a row.' }]);
  });

  test('is not repeated for a tree that was approved, and is for any other', () => {
    const again = play(reviewing, end(APPROVED), followUp, claim);
    expect(seen(play(again, end(), judge())).brief?.proof).toBe('reviewed');
    expect(play(again, end(PASSED, 'b'), judge(), claim).run?.kind).toBe('review');
  });

  test('cannot be overruled by Re-summarize', () => {
    const spent = play(reviewing, end(CHANGES), claim, end(), judge(), claim, end(CHANGES));
    expect(play(spent, resummarize, judge())).toMatchObject({
      status: 'waiting_on_you',
      state_reason: 'review',
    });
  });

  test('survives a quota and a lost runner, and is what a retry repeats', () => {
    const silentTwice = [end({}), claim, fail('agent_error')];
    for (const moves of [
      [fail('rate_limit')],
      [fail('runner_lost')],
      [fail('budget'), retry],
      [cancel, fail('cancelled'), retry],
      [...silentTwice, retry],
    ]) {
      expect(play(reviewing, ...moves, claim).run).toMatchObject({
        kind: 'review',
        agent: 'codex',
      });
    }
  });

  test('proves nothing more without a check', () => {
    const unchecked = play(task, claim, end({}), judge({ evidence: {} }), claim, end(APPROVED));
    expect(seen(unchecked).brief).toMatchObject({ proof: 'none', evidence: APPROVED });
  });
});

describe('a verdict model that fails', () => {
  const ran = play(create(), claim, end());

  test('leaves an earlier verdict as it was', () => {
    const before = play(ran, judge({ source: 'model', finished: false }));
    const after = play(before, resummarize, modelDown);
    expect(after.brief).toEqual({ ...before.brief, model_error: 'Down.' });
    expect(after).toMatchObject({ status: 'waiting_on_you', judging: undefined });
  });

  test('is asked again, ever more slowly, and dependents wait for its answer or a pin', () => {
    const guessed = play(ran, modelDown);
    expect([guessed.status, dependencyStatus(guessed)]).toEqual(['done', 'awaiting_model']);
    expect([guessed, play(guessed, modelDown)].map(({ judging }) => judging?.due)).toEqual([
      '2030-01-01T00:00:05.000Z',
      '2030-01-01T00:00:10.000Z',
    ]);
    expect(dependencyStatus(play(guessed, judge({ source: 'model' })))).toBe('done');
    expect(dependencyStatus(play(guessed, unfinished))).toBe('waiting_on_you');
    const pin: Move = () => ({ type: 'pinned', pin: { status: 'done' }, by: 'test' });
    expect(dependencyStatus(play(guessed, pin))).toBe('done');
    expect(dependencyStatus(play(guessed, ...Array(99).fill(modelDown)))).toBe('model_given_up');
  });
});

describe('over random events', () => {
  const settings = fc.record({
    nudges: fc.nat(2),
    verify_retries: fc.nat(2),
    review: fc.option(fc.record({ rounds: fc.nat(2) }), { nil: undefined }),
  });
  const tree = fc.constantFrom('a', 'b');
  const reviews = fc.constantFrom<Evidence>(APPROVED, CHANGES, {});
  /** Quotas and shutdowns are left out: they wait on the world, and are meant to have no bound. */
  const endings = fc.oneof(
    {
      weight: 8,
      arbitrary: fc
        .tuple(fc.constantFrom(PASSED, PASSED, PASSED, PASSED, ...NEVER_DONE), reviews, tree)
        .map(([facts, review, sha]) => end({ ...facts, ...review }, sha)),
    },
    fc.constantFrom(
      fail('runner_lost'),
      fail('agent_error'),
      end(APPROVED, 'a', { outcome: 'question', question: ASKED }),
    ),
  );
  const verdicts = fc.constantFrom(
    judge(),
    judge(),
    judge({ evidence: { ...PASSED, ...FLAGGED } }),
    unfinished,
    guess,
    modelDown,
    throws,
  );

  test('a task that nobody touches comes to rest, whatever its agents and judges do', () => {
    const turns = fc.array(fc.tuple(endings, verdicts), { minLength: 1, maxLength: 6 });
    const property = fc.property(settings, turns, (fields, script) => {
      let task = create(fields);
      const workRuns = 1 + fields.nudges + fields.verify_retries + (fields.review?.rounds ?? 0);
      // Each work run may have two reviews, and each of the three may be tried three times.
      const maxRuns = workRuns * 3 * task.max_attempts;
      for (let step = 0; task.status === 'working' || task.judging; step++) {
        const [ending, verdict] = script[step % script.length]!;
        task = play(
          task,
          task.state === 'running' ? ending : task.state === 'queued' ? claim : verdict,
        );
        if ((task.run?.number ?? 0) > maxRuns || step > 2000) throw new Error('It loops.');
      }
      const count = (by: string) =>
        task.interactions?.filter((entry) => entry.by === by).length ?? 0;
      expect(count('debrief')).toBeLessThanOrEqual(fields.nudges);
      expect(count('review')).toBeLessThanOrEqual(fields.review?.rounds ?? 0);
    });
    fc.assert(property, { seed: 20_300_103, numRuns: 500 });
  });

  test('no order of events gives done after a failed check, lost work, a protected path or silence', () => {
    const people = fc.constantFrom<Move>(
      followUp,
      retry,
      resummarize,
      resummarize,
      cancel,
      fail('rate_limit'),
      (task) => ({
        type: 'lease_expired',
        run: task.run?.id ?? '',
        chunks: 0,
      }),
    );
    const moves = fc.oneof(
      { weight: 3, arbitrary: fc.constant(claim) },
      { weight: 3, arbitrary: endings },
      { weight: 3, arbitrary: verdicts },
      { weight: 2, arbitrary: people },
    );
    const reached = new Set<string | undefined>();
    const property = fc.property(
      settings,
      fc.array(moves, { minLength: 60, maxLength: 150 }),
      (fields, sequence) => {
        let task = create(fields);
        // What really happened, kept apart from the task's own bookkeeping.
        let work: { sound: boolean; tree?: string } = { sound: false };
        const approved = new Set<string | undefined>();
        for (const move of sequence) {
          const event = move(task);
          const change = transition(task, event, NOW);
          if ('refused' in change) continue;
          if (event.type === 'run_ended') {
            const { ending, evidence = {}, checkpoint } = event.result;
            const normal = ending.outcome === 'completed';
            const sound =
              normal && !evidence.verify?.exit_code && !evidence.unsaved && !evidence.protected;
            if (kindOf(task.run!) === 'work')
              work = { sound, tree: checkpoint?.workspace?.tree_sha };
            else if (normal && evidence.review?.verdict === 'approved') approved.add(work.tree);
          }
          task = applyChange(task, change);
          expect(task.checkpoint?.workspace?.tree_sha).toBe(work.tree);
          if (task.state === 'completed') reached.add(task.state_reason ?? seen(task).brief?.proof);
          if (task.status !== 'done') continue;
          expect(work.sound).toBe(true);
          expect(approved.has(work.tree)).toBe(fields.review !== undefined);
          expect(seen(task).brief?.proof).toBe(fields.review ? 'reviewed' : 'checked');
        }
      },
    );
    fc.assert(property, { seed: 20_300_104, numRuns: 400 });
    expect([...reached]).toEqual(
      expect.arrayContaining([
        'checked',
        'reviewed',
        'verify',
        'unsaved',
        'protected',
        'review',
        'verdict',
      ]),
    );
  });
});
