import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LIMITS } from '@debrief/shared/task';
import { afterAll, beforeEach, describe, expect, test } from '@jest/globals';
import { modelReply } from '../support/cases.ts';
import { startAnthropicModel } from '../support/models/anthropic.ts';
import { type Step, TOKENS_PER_REPLY } from '../support/models/scripted-model.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finish,
  print,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const KEY = 'made-up-key-for-the-verdict';
const model = await startAnthropicModel();
const cluster = useCluster({
  env: {
    DEBRIEF_MODEL_PROVIDER: 'anthropic',
    DEBRIEF_MODEL_URL: model.url,
    DEBRIEF_MODEL_KEY: KEY,
    DEBRIEF_LEASE_SECONDS: '9',
  },
});
beforeEach(() => model.reset());
afterAll(() => model.close());

const says = (fields?: object): Step => ({ blocks: [{ text: modelReply(fields) }] });

/** A reply that is held back until the test lets it go. */
function heldBack(fields?: object) {
  let release = () => {};
  const gate = new Promise<void>((resolve) => {
    release = resolve;
  });
  return { step: { ...says(fields), until: gate }, release };
}

const modelAsked = (times = 1) =>
  until('the model to be asked', () => model.requests.length >= times);
const runsOf = async (id: string) => (await cluster.client.listRuns(id)).data;

test('a clean finish, a tool question and a failed run cost no model call', async () => {
  const scripts = [
    finish('Added it. Want more?'),
    ask('Which?'),
    `${print('## Summary\nGot partway.')}; exit 1`,
  ];
  const tasks = await Promise.all(scripts.map((script) => cluster.runTask(shellTask(script))));
  expect(tasks).toMatchObject([
    {
      status: 'done',
      summary: 'Added it. Want more?',
      brief: { source: 'agent', stage: 'review' },
    },
    { status: 'waiting_on_you', brief: { source: 'facts' } },
    { status: 'waiting_on_you', state: 'failed', brief: { source: 'facts' } },
  ]);
  expect(tasks[0]!.question).toBeUndefined();
  const failed = await cluster.waitForTask(tasks[2]!.id, (task) => task.summary);
  expect(failed).toMatchObject({ state: 'failed', summary: 'Got partway.' });
  expect(model.requests).toEqual([]);
});

test('a denied tool casts doubt on "finished", and the model decides', async () => {
  model.add(says({ blockedOn: 'The registry' }));
  const records = printRecords(
    claudeRecord.text('Outcome: finished\n## Summary\nPublished.'),
    claudeRecord.result({
      permission_denials: [{ tool_name: 'Bash', tool_use_id: 't1', tool_input: {} }],
    }),
  );
  expect(await cluster.runTask(shellTask(records, 'shell-claude'))).toMatchObject({
    status: 'blocked',
    brief: {
      source: 'model',
      model_tokens: TOKENS_PER_REPLY,
      evidence: { denied_tools: [expect.stringContaining('Bash')] },
    },
  });
});

describe('verify', () => {
  test('a failed check is never done, whatever the agent or a model says', async () => {
    model.add(says());
    const task = await cluster.runTask({ ...shellTask(finish()), verify: 'echo 2 failed; exit 3' });
    const notDone = {
      state: 'completed',
      state_reason: 'verify',
      status: 'waiting_on_you',
      brief: {
        source: 'facts',
        evidence: { verify: { exit_code: 3, output: expect.stringContaining('2 failed') } },
      },
    };
    expect(task).toMatchObject(notDone);
    const { rev } = await cluster.client.summarize(task.id);
    expect(await cluster.waitForTask(task.id, (now) => now.rev > rev)).toMatchObject(notDone);
    expect(model.requests).toEqual([]);
  });

  test('its failure is handed back to the agent, and each run keeps its summary', async () => {
    const mend = `grep -q 'missing 4[2]' <<<"$PROMPT" && touch mended; ${finish('Second.')}`;
    const task = await cluster.runTask({
      ...shellTask(byRun(finish('First.'), mend)),
      verify: 'test -e mended || { echo missing $((6 * 7)); exit 1; }',
      verify_retries: 2,
    });
    expect(task).toMatchObject({
      status: 'done',
      summary: 'Second.',
      brief: { evidence: { verify: { exit_code: 0 } } },
    });
    expect(await runsOf(task.id)).toMatchObject([{ summary: 'Second.' }, { summary: 'First.' }]);
  });

  test('its retries run out', async () => {
    const task = await cluster.runTask({
      ...shellTask(finish()),
      verify: 'false',
      verify_retries: 2,
    });
    expect(task).toMatchObject({ status: 'waiting_on_you', state_reason: 'verify' });
    expect(await runsOf(task.id)).toHaveLength(3);
  });
});

test('a follow-up reopens a done task, and a run with no summary keeps the earlier one', async () => {
  const { id } = await cluster.runTask(
    shellTask(byRun(finish('First.'), print('Outcome: unfinished - the PDF'))),
  );
  await cluster.client.sendMessage(id, { content: 'Also as PDF.' });
  expect(await cluster.waitForTask(id)).toMatchObject({
    status: 'waiting_on_you',
    summary: 'First.',
    brief: { next_step: 'the PDF' },
  });
});

test('a question in prose is opened with its options, and joins the history when answered', async () => {
  model.add(says({ finished: false }));
  const task = await cluster.runTask(
    shellTask(byRun(print('Which store?\n- Postgres\n- SQLite'), finish())),
  );
  expect(task).toMatchObject({
    state: 'completed',
    status: 'waiting_on_you',
    question: {
      source: 'prose',
      content: 'Which store?',
      items: [{ options: [{ label: 'Postgres' }, { label: 'SQLite' }] }],
    },
  });
  expect(task.interactions).toBeUndefined();

  await cluster.client.answer(task.id, { answer: 'SQLite' });
  expect(await cluster.waitForTask(task.id)).toMatchObject({
    status: 'done',
    interactions: [
      { type: 'question', content: 'Which store?', tool_use_id: task.question!.id },
      { type: 'answer', content: 'SQLite', tool_use_id: task.question!.id },
    ],
  });
});

test('a task whose interactions are at the limit can be answered, and loses none of them', async () => {
  const gate = join(cluster.dir, 'filled');
  const parent = await cluster.client.createTask(shellTask(`${waitForFile(gate)}; ${finish()}`));
  const hears = `grep -q 'SQLit[e]' <<<"$PROMPT" && ${finish()}`;
  const { id } = await cluster.client.createTask({
    ...shellTask(byRun(ask('Which?'), hears)),
    depends_on: [parent.id],
  });
  for (let sent = 0; sent < LIMITS.interactions; sent += LIMITS.message) {
    await cluster.client.sendMessage(id, { content: 'x'.repeat(LIMITS.message) });
  }
  await writeFile(gate, '');
  await cluster.waitForTask(id, (task) => task.question);

  await cluster.client.answer(id, { answer: 'SQLite' });
  const { status, interactions = [] } = await cluster.waitForTask(id);
  const contents = interactions.map(({ content }) => content);
  expect([status, ...contents.slice(32)]).toEqual(['done', 'Which?', 'SQLite']);
  expect(contents.slice(0, 32).join('')).toHaveLength(LIMITS.interactions);
});

test('Re-summarize asks the model to re-test the step, and a pin outlasts it until the next run', async () => {
  const { id } = await cluster.runTask(shellTask(print('Outcome: unfinished - the header')));
  await cluster.client.pin(id, { status: 'blocked', reason: 'Ask Legal.' });
  model.add(says());
  await cluster.client.summarize(id);
  const again = await cluster.waitForTask(id, (task) => task.brief?.source === 'model');
  expect(again).toMatchObject({ status: 'blocked', brief: { finished: true } });
  expect(model.requests[0]!.text).toContain('<previous_step>\\nthe header');

  await cluster.client.sendMessage(id, { content: 'Go on.' });
  const rerun = await cluster.waitForTask(id);
  expect([rerun.status, rerun.pin]).toEqual(['waiting_on_you', undefined]);
});

test('a slow brief for an older run is dropped', async () => {
  const { step, release } = heldBack();
  model.add(step);
  const gate = join(cluster.dir, 'second-run');
  const second = `${waitForFile(gate)}; ${print('Outcome: blocked - the vendor')}`;
  const { id } = await cluster.client.createTask(
    shellTask(byRun(print('## Summary\nFirst.'), second)),
  );
  await modelAsked();
  await cluster.client.sendMessage(id, { content: 'One more thing.' });
  await cluster.waitForTask(id, (task) => task.state === 'running');

  release();
  const overtaken = await cluster.waitForTask(id, (task) => task.summary);
  expect([overtaken.state, overtaken.brief]).toEqual(['running', undefined]);
  await writeFile(gate, '');
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'blocked', summary: 'First.' });
});

test('a slow model gets eight calls at once, and holds up no task that needs none', async () => {
  const { step, release } = heldBack();
  model.add({ ...step, repeat: true });
  const slow = await Promise.all(
    Array.from({ length: 20 }, () => cluster.client.createTask(shellTask(print('Added it.')))),
  );
  for (const { id } of slow) await cluster.waitForTask(id, (task) => task.state === 'summarizing');
  await modelAsked(8);
  expect(await cluster.runTask(shellTask(finish()))).toMatchObject({ status: 'done' });
  expect(model.requests).toHaveLength(8);

  release();
  for (const { id } of slow) expect((await cluster.waitForTask(id)).brief?.source).toBe('model');
});

test('a model that is down costs neither the task nor its summary, and the key stays out of the log', async () => {
  model.add({ status: 503, error: { message: `No route for ${KEY}` }, repeat: true });
  const guessed = await cluster.runTask(shellTask(print('## Summary\nAdded it.')));
  expect(guessed).toMatchObject({
    status: 'done',
    summary: 'Added it.',
    brief: { source: 'rules', model_error: expect.stringContaining('503') },
  });
  await cluster.summarizers[0]!.waitForOutput(/No route for/);
  expect(cluster.summarizers[0]!.output()).not.toContain(KEY);

  // The guess starts no dependent, until the model has been asked again.
  const child = await cluster.client.createTask({
    ...shellTask(finish()),
    depends_on: [guessed.id],
  });
  expect(child).toMatchObject({ state: 'pending', error: expect.stringContaining('is a guess') });
  model.reset();
  model.add({ ...says(), repeat: true });
  expect(await cluster.waitForTask(child.id)).toMatchObject({ status: 'done' });
  expect((await cluster.client.getTask(guessed.id)).brief?.source).toBe('model');
});

test('Re-summarize keeps the brief when the model fails, and so releases no dependent', async () => {
  model.add(says({ finished: false }), { status: 403, error: { message: 'Down.' } });
  const { id, brief } = await cluster.runTask(shellTask(print('Added it.')));
  await cluster.client.summarize(id);
  expect(await cluster.waitForTask(id, (task) => task.brief?.model_error)).toMatchObject({
    status: 'waiting_on_you',
    brief: { ...brief, model_error: expect.stringContaining('Down.') },
  });
});

test('a summarizer that is stopped mid-call leaves the verdict to the next, which may ask always', async () => {
  model.add(heldBack().step, says(), says({ finished: false }));
  const { id } = await cluster.client.createTask(shellTask(print('Let me look.')));
  await modelAsked();
  expect(await cluster.summarizers[0]!.end()).toBe(0);

  await cluster.startSummarizer({ DEBRIEF_VERDICT: 'always' });
  expect(await cluster.waitForTask(id)).toMatchObject({
    status: 'done',
    brief: { source: 'model' },
  });
  expect(await cluster.runTask(shellTask(finish()))).toMatchObject({
    status: 'waiting_on_you',
    brief: { source: 'model' },
  });
});
