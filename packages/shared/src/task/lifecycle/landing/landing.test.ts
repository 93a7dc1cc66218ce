import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { toBrief } from '../../brief.ts';
import { newTask } from '../../create.ts';
import type { MergeResult } from '../../landing.ts';
import { applyChange, transition } from '../../lifecycle.ts';
import { publicTask } from '../../public.ts';
import type { RunResult, TaskRecord } from '../../record.ts';
import { type CreateTask, createTaskSchema } from '../../requests.ts';
import { type Brief, taskSchema } from '../../schema.ts';
import { dependencyStatus } from '../../status.ts';
import type { TaskEvent } from '../events.ts';

const NOW = new Date('2030-01-01T00:00:00Z');
const PASSED = { verify: { command: 'true', exit_code: 0, output: '' } };
const by = 'test';

function create(fields: Partial<CreateTask> = {}) {
  const repo = { url: 'https://github.com/ana/app', pull_request: true };
  const request = createTaskSchema.parse({
    instructions: 'Do it',
    repo,
    verify: 'true',
    ...fields,
  });
  return newTask(request, { by, now: NOW });
}

type Move = (task: TaskRecord) => TaskEvent;
const send =
  (event: TaskEvent): Move =>
  () =>
    event;
const claim: Move = ({ delivery, rev }) => ({
  type: 'claimed',
  delivery,
  claim: { id: `run-${rev}`, runner: 'r', runner_id: 'r', format: 'text', lease_ms: 1 },
});
const end = (task: TaskRecord, kind: string, result: Partial<RunResult>): TaskEvent => ({
  type: 'run_ended',
  run: task.run?.kind === kind ? task.run.id : 'another',
  result: { ending: { outcome: 'completed' }, chunks: 0, evidence: PASSED, ...result },
});
const worked: Move = (task) => {
  const workspace = {
    base_sha: 'b',
    head_sha: `h${task.rev}`,
    tree_sha: 't',
    files_changed: 1,
    target: 'main',
  };
  return end(task, 'work', { checkpoint: { workspace }, pushed: true });
};
const asked: Move = (task) => {
  const question = { items: [{ question: 'Which?', options: [], multi_select: false }] };
  return end(task, 'work', { ending: { outcome: 'question', question } });
};
const found =
  (merge: MergeResult): Move =>
  (task) =>
    end(task, 'merge', { merge });
const lost: Move = ({ run }) => ({ type: 'lease_expired', run: run?.id ?? '', chunks: 0 });
const judge =
  (finished: boolean, fields: Partial<Brief> = {}): Move =>
  ({ judging, run, work_run }) => {
    const brief = toBrief(
      { finished, source: 'agent', current_state: '', reason: '' },
      'Do it',
      PASSED,
    );
    const run_number = work_run ?? run?.number ?? 0;
    return {
      type: 'judged',
      judgement: {
        request: judging?.request ?? 0,
        run_number,
        summaries: [],
        brief: { ...brief, ...fields },
      },
    };
  };
const merge = send({ type: 'merge_asked', request: {}, by });
const turn = send({ type: 'turn_came' });
const answer = { type: 'answered', answer: { answer: 'This' }, by } as const;
const conflict = found({ outcome: 'conflict', paths: ['a'], wait: false });
const DONE = [claim, worked, judge(true)];

/** Also gives the statuses that webhooks were told. */
function play(start: TaskRecord, ...moves: Move[]) {
  const told: string[] = [];
  const task = moves.reduce((before, move) => {
    const change = transition(before, move(before), NOW);
    if ('refused' in change) throw new Error(change.detail);
    if (change.notify) told.push(change.notify.status);
    return applyChange(before, change);
  }, start);
  return { ...task, told };
}

test('a merge tells webhooks nothing, unless it comes to need a person', () => {
  const mending = [...DONE, merge, turn, claim, conflict];
  const landing = [...DONE, turn, claim, found({ outcome: 'merged', sha: 's' })];
  expect(play(create(), ...mending, ...landing)).toMatchObject({
    told: ['done'],
    landing: { state: 'merged' },
  });
  expect(play(create(), ...mending, claim, asked, send(answer), ...landing)).toMatchObject({
    told: ['done', 'waiting_on_you'],
    landing: { state: 'merged' },
  });
  const more = send({ type: 'followed_up', message: { content: 'More', interrupt: true }, by });
  expect(play(create(), ...mending, more, ...DONE).told).toEqual(['done', 'working', 'done']);
});

test('work that was undone is not taken for merged', () => {
  const more = send({ type: 'followed_up', message: { content: 'Undo it' }, by });
  const workspace = { base_sha: 'b', head_sha: 'revert', tree_sha: 'old', files_changed: 0 };
  const undone: Move = (task) => end(task, 'work', { checkpoint: { workspace } });
  const standing = { state: 'merged', sha: 'b' } as const;
  const seen = send({ type: 'target_seen', head_sha: 'revert', standing });
  const task = play(create(), ...DONE, more, claim, undone, judge(false));
  expect(task.landing?.state).toBe('ready');
  expect(transition(task, seen(task), NOW)).toHaveProperty('refused');
});

test('a merge that goes on after a stop sends no second task.done', () => {
  const refused = [turn, claim, found({ outcome: 'refused', error: 'No.' })];
  const stopped = play(create(), ...DONE, merge, ...refused);
  const landing = [turn, claim, found({ outcome: 'merged', sha: 's' })];
  const retry = send({ type: 'retried', overrides: {}, by });
  const byHand = send({
    type: 'target_seen',
    head_sha: stopped.git!.head_sha,
    standing: { state: 'merged', sha: 's' },
  });
  for (const moves of [[merge, ...landing], [retry, ...landing], [byHand]]) {
    expect(play(stopped, ...moves)).toMatchObject({ told: [], landing: { state: 'merged' } });
  }
  expect(play(stopped, merge, ...refused).told).toEqual(['waiting_on_you']);
});

describe('a pin, when a conflict goes back to the agent', () => {
  const pin = { status: 'done' as const, reason: 'Good enough' };
  const pinned = [claim, worked, judge(false), send({ type: 'pinned', pin, by })];
  const mending = (fields?: Partial<CreateTask>) =>
    play(create(fields), ...pinned, merge, turn, claim, conflict);

  test('is back once the agent is done', () => {
    const landing = [turn, claim, found({ outcome: 'merged', sha: 's' })];
    expect(play(mending(), ...DONE, turn, claim, conflict, ...DONE, ...landing)).toMatchObject({
      pin,
      told: [],
      landing: { state: 'merged' },
    });
    expect(play(mending({ verify: undefined }), ...DONE)).toMatchObject({
      pin,
      landing: { state: 'ready' },
    });
    expect(play(mending(), send({ type: 'pinned', by }), ...DONE).pin).toBeUndefined();
  });

  test('hides neither a question nor a failure to resolve it', () => {
    expect(play(mending(), claim, asked).status).toBe('waiting_on_you');
    expect(play(mending(), claim, worked, judge(false))).toMatchObject({
      status: 'waiting_on_you',
      landing: { state: 'ready' },
    });
  });
});

test('a cancel calls off the merge, and leaves the work done', () => {
  const cancel = send({ type: 'cancelled', by });
  const ready = { state: 'completed', status: 'done', told: [], landing: { state: 'ready' } };
  const asked = play(create(), ...DONE, merge);
  const pushed = found({ outcome: 'pushed', head_sha: 'h', target_sha: 't' });
  for (const moves of [[], [turn], [turn, claim], [turn, claim, pushed]]) {
    expect(play(asked, ...moves, cancel)).toMatchObject(ready);
  }
  const stopping = play(asked, turn, claim, cancel);
  expect(stopping.run?.stop).toBe('cancelled');
  expect(play(stopping, lost)).toMatchObject({ ...ready, lease_renewed_at: undefined });
  expect(play(stopping, merge, turn, lost, claim).run).toMatchObject({ kind: 'merge', number: 3 });
  // The agent may be half-way through the conflicts.
  expect(play(asked, turn, claim, conflict, claim, cancel).status).toBe('cancelled');
});

test('an automatic merge that was cancelled starts again for new work, not for a new verdict', () => {
  const cancelled = play(create({ auto_merge: true }), ...DONE, send({ type: 'cancelled', by }));
  const more = send({ type: 'followed_up', message: { content: 'More', interrupt: false }, by });
  expect(play(cancelled, send({ type: 'resummarized' }), judge(true)).landing?.state).toBe('ready');
  expect(play(cancelled, more, ...DONE).landing?.state).toBe('merging');
});

test('what a member touched is never merged automatically', () => {
  const automatic = create({ auto_merge: true });
  const member = send({ ...answer, by_member: true });
  expect(play(automatic, ...DONE).landing?.state).toBe('merging');
  expect(play(automatic, claim, asked, member, ...DONE).landing?.state).toBe('ready');
  expect(
    play(automatic, ...DONE, turn, claim, conflict, claim, asked, member, ...DONE).landing?.state,
  ).toBe('ready');
  const refused = found({ outcome: 'refused', error: 'No.' });
  const retry = send({ type: 'retried', overrides: {}, by, by_member: true });
  expect(play(automatic, ...DONE, turn, claim, refused, retry).landing?.state).toBe('ready');
});

test('work that the agent changed for an automatic merge must be beyond doubt again', () => {
  const flags = [{ code: 'tests_removed' as const, detail: 'Test files were deleted.' }];
  const mending = [turn, claim, found({ outcome: 'check_failed' }), claim, worked];
  const automatic = play(create({ auto_merge: true }), ...DONE, ...mending);
  const asked = play(create(), ...DONE, merge, ...mending);
  for (const doubt of [{ evidence: { ...PASSED, flags } }, { source: 'rules' as const }]) {
    expect(play(automatic, judge(true, doubt)).landing?.state).toBe('ready');
    expect(play(asked, judge(true, doubt)).landing?.state).toBe('merging');
  }
  expect(play(automatic, judge(true)).landing?.state).toBe('merging');
});

test("a retry cannot turn a forge's failed check into done", () => {
  const red = send({ type: 'checks_failed', checks: [{ name: 'lint', output: 'No.' }] });
  const failed = play(create(), ...DONE, red);
  expect(transition(failed, { type: 'retried', overrides: {}, by }, NOW)).toMatchObject({
    refused: 'wrong_state',
    detail: expect.stringContaining('only the forge can run it again'),
  });
});

test.each([{ type: 'closed', by }, { type: 'pull_closed' }] as const)(
  "$type cancels a task that fails the forge's checks, so nothing that depends on it starts",
  (event) => {
    const red = send({ type: 'checks_failed', checks: [{ name: 'lint', output: 'No.' }] });
    expect(play(create(), ...DONE, red, send(event))).toMatchObject({
      status: 'cancelled',
      brief: { finished: false },
      landing: { state: 'closed' },
    });
    expect(play(create(), ...DONE, send(event)).status).toBe('done');
  },
);

test("Re-summarize overrules neither a forge's failed check nor a refused merge", () => {
  const again = send({ type: 'resummarized' });
  const red = send({ type: 'checks_failed', checks: [{ name: 'lint', output: 'No.' }] });
  const green = send({ type: 'checks_passed' });
  const failed = play(create(), ...DONE, red, again);
  expect(play(failed, judge(true))).toMatchObject({
    status: 'waiting_on_you',
    state_reason: 'checks',
  });
  expect(play(failed, judge(true), green).status).toBe('done');
  expect(play(failed, judge(false), green).status).toBe('waiting_on_you');

  const refused = [turn, claim, found({ outcome: 'refused', error: 'No.' })];
  expect(play(create({ auto_merge: true }), ...DONE, ...refused, again, judge(true))).toMatchObject(
    {
      status: 'waiting_on_you',
      state_reason: 'merge',
      landing: { state: 'ready' },
    },
  );
});

test('a merge goes on after its run, or the agent that mends it, was blocked', () => {
  const blocked = send({ type: 'waiting', wait: { reason: 'auth', blocked: true } });
  const landed = found({ outcome: 'merged', sha: 's' });
  const queued = play(create(), ...DONE, merge, turn);
  expect(play(queued, blocked, claim, landed).landing?.state).toBe('merged');
  expect(play(queued, claim, conflict, blocked, ...DONE).landing?.state).toBe('merging');
});

test('work that is merged releases its dependents, though the verdict model had failed', () => {
  const guess = judge(true, { source: 'rules', model_error: 'Down.' });
  const mended = play(create(), ...DONE, merge, turn, claim, conflict, claim, worked, guess);
  const landed = play(mended, turn, claim, found({ outcome: 'merged', sha: 's' }));
  expect(dependencyStatus(landed)).toBe('done');
});

test('proof is forgotten once the files have changed', () => {
  const saved =
    (tree_sha: string): Move =>
    ({ run }) => ({
      type: 'checkpointed',
      run: run?.id ?? '',
      checkpoint: { workspace: { tree_sha, files_changed: 1 } },
    });
  const more = send({ type: 'followed_up', message: { content: 'More', interrupt: false }, by });
  const pinned = [
    send({ type: 'cancelled', by }),
    send({ type: 'pinned', pin: { status: 'done' }, by }),
  ];
  const proofAfter = (tree: string) =>
    publicTask(play(create(), ...DONE, more, claim, saved(tree), ...pinned), '').brief?.proof;
  expect([proofAfter('t'), proofAfter('other')]).toEqual(['checked', 'none']);

  // A retry of the push takes in a person's commit, and its runner is lost during the check.
  const evidence = { ...PASSED, push_error: 'No.' };
  const unpushed = play(create(), claim, worked, judge(false, { evidence }));
  const retried = play(unpushed, send({ type: 'retried', overrides: {}, by }), claim);
  expect(play(retried, saved('t'), lost).repeat?.step).toBe('push');
  expect(play(retried, saved('other'), lost).repeat?.step).toBe('verify');
});

test('an agent that is cut off during a retry of the push is resumed, and not judged as finished', () => {
  const evidence = { ...PASSED, push_error: 'No.' };
  const unpushed = play(create(), claim, worked, judge(false, { evidence }));
  // A person's commit conflicts with the work, so the agent has to run after all.
  const retried = play(unpushed, send({ type: 'retried', overrides: {}, by }), claim);
  const ending = { outcome: 'incomplete', reason: 'shutdown', error: 'Shut down.' } as const;
  const after = (result: Partial<RunResult>) =>
    play(retried, (task) => end(task, 'work', { ending, ...result }));
  expect(after({}).repeat?.step).toBe('push');
  expect(after({ exit_code: 143 })).toMatchObject({ state: 'queued', repeat: undefined });

  const run = retried.run && { ...retried.run, phase: 'agent' as const };
  expect(play({ ...retried, run }, lost)).toMatchObject({ state: 'queued', repeat: undefined });
});

test('a push that went through counts, though the merge was cancelled just before', () => {
  const cancelled = [...DONE, merge, turn, claim, send({ type: 'cancelled', by })];
  expect(
    play(create(), ...cancelled, found({ outcome: 'merged', sha: 's' })).landing,
  ).toMatchObject({ state: 'merged', sha: 's' });
});

test('in any order of events, a merge holds its turn only while it can move, and is never stranded', () => {
  const events: TaskEvent[] = [
    answer,
    { type: 'cancelled', by },
    { type: 'closed', by },
    { type: 'retried', overrides: {}, by },
    { type: 'followed_up', message: { content: 'More', interrupt: true }, by },
    { type: 'pinned', pin: { status: 'done' }, by },
    { type: 'pinned', by },
    { type: 'resummarized' },
    { type: 'pull_linked', number: 1, url: 'https://github.com/ana/app/pull/1' },
    { type: 'pull_closed' },
    { type: 'pull_merged', sha: 's', whole: true },
    { type: 'forge_spoke', remarks: [{ ids: ['1'], login: 'ana', content: 'More' }] },
    { type: 'merge_waits', detail: 'An approval', yields: true },
    { type: 'merge_outdated' },
    { type: 'merge_stopped', error: 'No.' },
    { type: 'checks_passed' },
  ];
  const results: MergeResult[] = [
    { outcome: 'merged', sha: 's' },
    { outcome: 'pushed', head_sha: 'h', target_sha: 't' },
    { outcome: 'moved' },
    { outcome: 'check_failed' },
    { outcome: 'unreachable', error: 'Down.' },
    { outcome: 'refused', error: 'No.' },
  ];
  const onward = [...DONE, merge, turn, found(results[1]!)];
  const moves = [
    ...onward,
    ...onward,
    ...onward,
    asked,
    lost,
    conflict,
    judge(false),
    ...events.map(send),
    ...results.map(found),
  ];
  const walks = fc.array(fc.constantFrom(...moves), { minLength: 200, maxLength: 200 });
  const steps = new Set<string | undefined>();

  fc.assert(
    fc.property(walks, fc.boolean(), (walk, auto_merge) => {
      let task = create({ auto_merge });
      for (const move of walk) {
        const change = transition(task, move(task), NOW);
        if ('refused' in change) continue;
        task = applyChange(task, change);
        const {
          merge: { step } = {},
          merge_turn,
          landing,
          status,
          state,
          next_run,
          question,
        } = task;
        steps.add(step);
        expect(landing?.state === 'merging').toBe(step !== undefined);
        if (merge_turn) expect(['run', 'forge']).toContain(step);
        if (step === 'run') expect([status, next_run?.kind]).toEqual(['working', 'merge']);
        if (step === 'turn' || step === 'forge') expect(status).toBe('done');
        if (step === 'agent') expect(status === 'working' || question !== undefined).toBe(true);
        if (state === 'queued' && next_run?.kind === 'merge') expect(step).toBe('run');
      }
      taskSchema.parse(publicTask(task, 'http://debrief.test'));
    }),
    { seed: 16, endOnFailure: true, numRuns: 30 },
  );
  expect(steps).toEqual(new Set([undefined, 'turn', 'run', 'agent', 'forge']));
});
