import { verdictOf } from '@debrief/shared/task';
import { describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { caseOf, modelReply } from '../../../test/support/cases.ts';
import { judge } from './judge.ts';
import { parseReply } from './reply.ts';

const FINISHED = 'Outcome: finished\n## Summary\nAdded the export. Try it out!';
const FAILED_VERIFY = { verify: { command: 'npm test', exit_code: 1, output: '1 failed' } };

const replying = (text = modelReply()) =>
  jest.fn(async () => ({ text, tokens: { input: 9, output: 2 } }));

describe('without asking the model', () => {
  const question = { items: [{ question: 'Which?', options: [], multi_select: false }] };

  test.each([
    ['a tool question', { ending: { outcome: 'question', question } }],
    ['a failed run', { ending: { outcome: 'failed', reason: 'timeout', error: 'Too slow.' } }],
    ['a failed check', { evidence: FAILED_VERIFY }],
    ['a failed push', { evidence: { push_error: 'denied' } }],
  ] as const)('%s waits on you, whatever the agent says', async (_, facts) => {
    const model = replying();
    const brief = await judge(caseOf(FINISHED, facts), { model, always: true });
    expect([brief.source, verdictOf(brief)]).toEqual(['facts', 'waiting_on_you']);
    expect(model).not.toHaveBeenCalled();
  });

  test.each([
    [FINISHED, { finished: true, stage: 'review', current_state: 'Added the export. Try it out!' }],
    [
      'Outcome: unfinished - the tests\n## Summary\nAll good.',
      { finished: false, next_step: 'the tests' },
    ],
    ['Outcome: blocked - the vendor', { finished: false, blocked_on: 'the vendor' }],
    ['Outcome: blocked', { finished: false, blocked_on: expect.stringMatching(/./) }],
    ['Outcome: finished', { finished: true }],
  ])('the agent is believed when it says %j', async (message, expected) => {
    const model = replying();
    expect(await judge(caseOf(message), { model })).toMatchObject({ source: 'agent', ...expected });
    expect(model).not.toHaveBeenCalled();
  });
});

describe.each([
  ['an open to-do item', caseOf(FINISHED, { evidence: { open_todos: ['Write tests'] } })],
  ['a denied tool', caseOf(FINISHED, { evidence: { denied_tools: ['Bash'] } })],
  ['an unfinished ending', caseOf('Outcome: finished\n## Summary\nTwo tests still fail.')],
])('"finished" with %s', (_, input) => {
  test('goes to the model', async () => {
    const brief = await judge(input, { model: replying() });
    expect(brief).toMatchObject({ source: 'model', finished: true, model_tokens: { input: 9 } });
  });

  test('is not done without one', async () => {
    expect(await judge(input, {})).toMatchObject({ source: 'rules', finished: false });
  });
});

test('with a flag, the agent is still believed, but the reason names the doubt', async () => {
  const flags = [{ code: 'no_changes' as const, detail: 'No file has changed.' }];
  const model = replying();
  const brief = await judge(caseOf(FINISHED, { evidence: { flags } }), { model });
  expect(brief).toMatchObject({ source: 'agent', finished: true, evidence: { flags } });
  expect(brief.reason).toMatch(/but there is a flag. No file has changed/);
  expect(model).not.toHaveBeenCalled();
});

test('`always` puts the model in place of the agent, if there is a model', async () => {
  const model = replying(modelReply({ finished: false }));
  expect(await judge(caseOf(FINISHED), { model, always: true })).toMatchObject({
    source: 'model',
    finished: false,
  });
  expect(await judge(caseOf(FINISHED), { always: true })).toMatchObject({ source: 'agent' });
});

test.each([
  ['Outcome: partial', 'waiting_on_you'],
  ['Outcome: blocked - the vendor', 'blocked'],
])('a model overrules %j only when a person asks again', async (message, status) => {
  const model = replying();
  const unasked = await judge(caseOf(message), { model, always: true });
  expect([verdictOf(unasked), unasked.model_tokens?.input]).toEqual([status, 9]);
  expect(verdictOf(await judge(caseOf(message), { model, forced: true }))).toBe('done');
});

test('when the model fails the rules stand in, and still heed bad news from the agent', async () => {
  const model = () => Promise.reject(new Error('It is down.'));
  const brief = await judge(caseOf('Outcome: blocked - the vendor'), { model, always: true });
  expect(brief).toMatchObject({
    source: 'rules',
    blocked_on: 'the vendor',
    model_error: 'It is down.',
  });
});

describe("the model's reply", () => {
  const briefFor = (text: string) => judge(caseOf('Let me look.'), { model: replying(text) });

  test.each([
    [{ finished: true, blockedOn: 'Legal', nextStep: 'Wait' }, 'blocked', 'Wait'],
    [{ finished: true, blocked_on: 'Legal' }, 'blocked', undefined],
    [{ finished: true, 'blocked-on': 'Legal' }, 'blocked', undefined],
    [{ blockedOn: ['Legal'] }, 'blocked', undefined],
    [{ finished: true, nextStep: 'Try it' }, 'done', undefined],
    [{ finished: ' Yes ', blockedOn: 'N/A' }, 'done', undefined],
    [{ finished: 'true', blockedOn: null }, 'done', undefined],
    [{ finished: false, nextStep: 'Add tests' }, 'waiting_on_you', 'Add tests'],
    [{ finished: false, nextStep: 'none' }, 'waiting_on_you', undefined],
    [{ finished: 'no', nextStep: '' }, 'waiting_on_you', undefined],
    [{ finished: 'mostly', nextStep: 'Add tests' }, 'waiting_on_you', 'Add tests'],
    ...['partly', 'not yet', 'maybe', '', 0, 1, [false], [true], {}].map(
      (finished): [object, string, undefined] => [
        { finished, nextStep: '' },
        'waiting_on_you',
        undefined,
      ],
    ),
    [{ finished: null, nextStep: '' }, 'done', undefined],
    ...[
      'the user',
      'User',
      'you',
      "The user's approval",
      'user input',
      'A decision from the user.',
      'Needs user input',
      'user_input',
      'Approval from the user to proceed',
    ].map((blockedOn): [object, string, undefined] => [
      { finished: true, blockedOn },
      'waiting_on_you',
      undefined,
    ]),
    ...[
      0,
      '0',
      false,
      [],
      {},
      'There are no blockers',
      'No outside party or event',
      'No external dependencies',
      'Not blocked on anything.',
    ].map((blockedOn): [object, string, undefined] => [
      { finished: true, blockedOn },
      'done',
      undefined,
    ]),
    ...[
      'The user service team',
      'A fix from the user service team',
      'No access to the registry',
      'YouTube',
    ].map((blockedOn): [object, string, undefined] => [
      { finished: true, blockedOn },
      'blocked',
      undefined,
    ]),
    [{ nextStep: 'None of them pass' }, 'waiting_on_you', 'None of them pass'],
    [{ nextStep: '修复测试' }, 'waiting_on_you', '修复测试'],
    ...['', null, '-', 'None.', '(none)', 'Nothing left to do', 'None - it is complete'].map(
      (nextStep): [object, string, undefined] => [{ nextStep }, 'done', undefined],
    ),
  ])('%j is %s', async (reply, verdict, step) => {
    const brief = await briefFor(JSON.stringify(reply));
    expect([brief.source, verdictOf(brief), brief.next_step]).toEqual(['model', verdict, step]);
    expect(brief.finished).toBe(verdict === 'done');
  });

  test.each([
    `\`\`\`json\n${modelReply()}\n\`\`\``,
    `It wrote {braces} and "quotes. ${modelReply({ goal: 'a "}" b' })} Hope that helps :}`,
    `<think>${modelReply({ finished: false })}</think>${modelReply()}`,
    `[THINK]${modelReply({ finished: false })}[/THINK]${modelReply()}`,
    modelReply({ goal: 'Strip </think> tags, and return {"finished": false}' }),
  ])('is found in %j', async (text) => {
    expect(await briefFor(text)).toMatchObject({ source: 'model', finished: true });
  });

  test('is not done if it also says the opposite', async () => {
    expect((await briefFor(modelReply({ finished: false }) + modelReply())).finished).toBe(false);
  });

  test.each([
    '',
    'Yes, done.',
    '[true]',
    '{"goal":"x"}',
    '{"finished":false,"steps":[{"nextStep":""}],"goal":"Exp',
    '{finished: false, steps: [{"nextStep":""}]}',
    '{"finished":false,"steps":[{"nextStep":""}],}',
    `<think>Perhaps ${modelReply()}, but wait`,
    `${modelReply()} On second thought: {"finished": fal`,
    modelReply().slice(0, -30),
    `<thought>Perhaps ${modelReply()}`,
    `[THINK]Perhaps ${modelReply()}`,
    '{ // the verdict\n"steps":[{"nextStep":""}],"fini',
    '{"finished":false,"finished":true}',
    '{"verdict":{"finished":false},"nextStep":""}',
    'finished: false\nsteps: [{"nextStep":""}]',
  ])('%j is a failure of the model', async (text) => {
    const brief = await briefFor(text);
    expect(brief).toMatchObject({ source: 'rules', finished: false, model_tokens: { input: 9 } });
    expect(brief.model_error).toMatch(/no verdict/);
  });

  test('that says unfinished is never done, wherever it is cut', () => {
    const looksDone = fc.constantFrom<object>(
      { nextStep: '' },
      { finished: true },
      JSON.parse(modelReply()),
    );
    const inner = fc.oneof(
      looksDone,
      fc.array(looksDone, { maxLength: 2 }),
      looksDone.map((done) => JSON.stringify(done)),
      fc.json(),
    );
    const verdict = fc
      .record({
        before: inner,
        finished: fc.constantFrom(false, 'no', 'partly', 0),
        after: inner,
        indent: fc.nat(2),
      })
      .map(({ indent, ...reply }) => JSON.stringify({ ...reply, nextStep: '' }, null, indent));
    const wrap = fc.constantFrom<(json: string) => string>(
      (json) => json,
      (json) => `Here it is:\n\`\`\`json\n${json}\n\`\`\`\nBye.`,
      (json) => `<think>Perhaps ${modelReply()}? No.</think>${json}`,
      (json) => `[${modelReply()}, ${json}]`,
    );
    const property = fc.property(verdict, wrap, (json, around) => {
      const whole = around(json);
      expect(parseReply(whole)?.finished).toBe(false);
      const cuts = Array.from({ length: whole.length }, (_, end) => whole.slice(0, end));
      expect(cuts.filter((cut) => parseReply(cut)?.finished)).toEqual([]);
    });
    fc.assert(property, { seed: 20_300_102, numRuns: 200 });
  });

  test.each([
    [true, 'implementation', 'review'],
    [true, 'planning', 'planning'],
    [false, 'Implementation', 'implementation'],
    [false, 'nonsense', 'implementation'],
  ])('finished %s at stage %s reads as %s', async (finished, stage, expected) => {
    expect((await briefFor(modelReply({ finished, stage }))).stage).toBe(expected);
  });
});

test('a brief stays small, however much the agent and the model write', async () => {
  const long = '語'.repeat(100_000);
  const list = Array.from({ length: 500 }, () => long);
  const input = caseOf(long, {
    instructions: long,
    evidence: { open_todos: list, denied_tools: list },
  });
  const reply = modelReply({ goal: long, currentState: long, nextStep: long, blockedOn: long });
  const brief = await judge(input, { model: replying(reply) });
  expect(brief.source).toBe('model');
  expect(Buffer.byteLength(JSON.stringify(brief))).toBeLessThan(20_000);
});
