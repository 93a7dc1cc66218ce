import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import { createRepo } from '../support/git.ts';
import { expectProblem, json } from '../support/http.ts';
import { useRealAgents } from '../support/real-agents.ts';
import { byRun, finalMessage, finish, print, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';

const { cluster, models, startRunner, timesTold } = useRealAgents();
const { debrief } = cliOf(cluster);

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);
const SCHEMA = {
  type: 'object',
  required: ['total'],
  properties: { total: { $ref: '#/$defs/count' } },
  $defs: { count: { type: 'integer' } },
};
const write = (text: string) => `${print(text)} > "$DEBRIEF_RESULT_FILE"`;
const bytesOf = async (id: string, path: string) =>
  Buffer.from(await (await cluster.client.getFile(id, path)).arrayBuffer());
const bash = (command: string) => ({ tool: 'Bash', input: { command } });

test('claude gives JSON and a PNG, after a wrong result is handed back with what did not fit', async () => {
  const report = `${'A long report. '.repeat(3000)}\n\n${finalMessage()}`;
  const draw = `echo ${PNG.toString('base64')} | base64 -d > chart.png`;
  models.claude.add(
    { blocks: [bash(`${draw}; ${write('{"total": "many"}')}`)] },
    { blocks: [{ text: finalMessage() }] },
    { blocks: [bash(write('{"total": 42}'))] },
    { blocks: [{ text: report }] },
  );
  await startRunner();
  const task = await cluster.runTask({
    instructions: 'Count.',
    result_schema: SCHEMA,
    verify_retries: 1,
  });

  expect(task).toMatchObject({ status: 'done', result_schema: SCHEMA });
  expect(timesTold('claude', '/total must be integer')).toBe(1);
  expect(timesTold('claude', JSON.stringify(SCHEMA))).toBeGreaterThan(0);
  expect(await cluster.client.getResult(task.id)).toEqual({
    message: report,
    json: { total: 42 },
    files: [{ path: 'chart.png', size: PNG.length }],
  });
  const reply = await cluster.client.getFile(task.id, 'chart.png');
  expect(reply.headers.get('content-disposition')).toMatch(/^attachment; filename="?chart\.png/);
  expect(Buffer.from(await reply.arrayBuffer())).toEqual(PNG);
});

describe('a result that is no good is never done', () => {
  test.each([
    ['true', 'is missing'],
    [write('{"total": 1'), 'is not JSON'],
    [write('{}'), "must have required property 'total'"],
    [
      `${print('{"total": 1}')} > own.json; ln -s "$PWD/own.json" "$DEBRIEF_RESULT_FILE"`,
      'is missing',
    ],
  ])('%s', async (script, said) => {
    await startRunner();
    const task = await cluster.runTask({
      ...shellTask(`${script}; ${finish()}`),
      result_schema: SCHEMA,
    });
    expect(task).toMatchObject({ status: 'waiting_on_you', state_reason: 'result' });
    expect(task.brief?.evidence.result_error).toContain(said);
    expect((await cluster.client.getResult(task.id)).json).toBeNull();
  });

  test('a pattern that never ends is given up, and the runner works on meanwhile', async () => {
    await startRunner();
    const { id } = await cluster.client.createTask({
      ...shellTask(`${write(`"${'a'.repeat(60)}!"`)}; ${finish()}`),
      result_schema: { type: 'string', pattern: '^(a+)+$' },
    });
    expect((await cluster.runTask(shellTask(finish()))).status).toBe('done');
    const task = await cluster.waitForTask(id);
    expect(task).toMatchObject({
      state_reason: 'result',
      error: expect.stringContaining('took over'),
    });
  });
});

test("a result outlasts a failed check, but not a person's follow-up", async () => {
  await startRunner();
  const { id, status } = await cluster.runTask({
    ...shellTask(`${byRun(write('{"total": 1}'), 'touch fixed')}; ${finish()}`),
    result_schema: SCHEMA,
    verify: 'test -e fixed',
    verify_retries: 1,
  });
  expect([status, (await cluster.client.getResult(id)).json]).toEqual(['done', { total: 1 }]);
  await cluster.client.sendMessage(id, { content: 'Now for 2025.' });
  expect((await cluster.waitForTask(id)).state_reason).toBe('result');
});

test("the message stays the author's through a retry of the check alone, and a review", async () => {
  await startRunner();
  const work = `echo work > work; ${finish('Counted.')}`;
  const { id } = await cluster.runTask({
    ...shellTask(byRun(work, ':', print('Review: changes - recount'), 'sleep 600')),
    repo: { url: createRepo(cluster.dir) },
    verify: 'false',
    review: {},
  });
  await cluster.client.retry(id, { verify: 'true' });
  await until('the author to run again', async () => (await cluster.client.listRuns(id)).data[3]);
  expect((await cluster.client.getResult(id)).message).toBe(finalMessage('Counted.'));
  await cluster.client.cancel(id);
});

test('a bad or huge schema is a 400, and fetches nothing', async () => {
  let fetched = 0;
  const host = createServer((_, res) => res.end(`{"x": ${(fetched += 1)}}`));
  await once(host.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(host.address() as AddressInfo).port}/schema.json`;
  const bad = [
    'object',
    { type: 'thing' },
    { pattern: '(' },
    { $ref: url },
    { $schema: url },
    { $ref: '#' },
    { $async: true },
    { description: 'x'.repeat(70_000) },
  ];
  for (const result_schema of bad) {
    const reply = cluster.request('/api/tasks', json('POST', { instructions: 'x', result_schema }));
    expect((await expectProblem(reply, 400, 'invalid_request')).errors?.[0]?.field).toBe(
      'result_schema',
    );
  }
  const faultOf = (result_schema: Record<string, unknown>) =>
    cluster.client.createTask({ instructions: 'x', result_schema }).then(String, String);
  expect(await faultOf({ $ref: url })).toContain('Each $ref');
  expect(await faultOf({ type: 'thing' })).not.toContain('$ref');
  host.close();
  expect(fetched).toBe(0);
});

test('a schema of draft-04 or draft-06 is read, or says what to rewrite', async () => {
  const ofDraft = (number: string, fields: object) => ({
    ...shellTask(`${write('{"total": "many"}')}; ${finish()}`),
    result_schema: { $schema: `http://json-schema.org/draft-${number}/schema#`, ...fields },
  });
  await startRunner();
  for (const number of ['04', '06']) {
    const properties = { total: { $ref: '#/definitions/count' } };
    const task = await cluster.runTask(ofDraft(number, { properties, definitions: SCHEMA.$defs }));
    expect(task.error).toContain('/total must be integer');
  }
  for (const fields of [{ id: 'report' }, { minimum: 0, exclusiveMinimum: true }]) {
    await expect(cluster.client.createTask(ofDraft('04', fields))).rejects.toThrow(
      'Write id as $id, and give exclusiveMinimum',
    );
  }
});

test("only the task's own files can be had, byte for byte and up to the limit", async () => {
  await startRunner();
  const outside = join(cluster.dir, 'outside.txt');
  await writeFile(outside, 'not the task’s');
  const script = `mkdir 'a b'; seq 400000 > 'a b/ü#%.txt'; printf 'x\\r\\n' > page.html; : > empty
    truncate -s 26M huge; ln -s '${outside}' link; ${finish()}`;
  const { id } = await cluster.runTask(shellTask(script));
  const numbers = Buffer.from(Array.from({ length: 400_000 }, (_, i) => `${i + 1}\n`).join(''));

  const { files } = await cluster.client.getResult(id);
  expect(files.map(({ path }) => path)).toEqual(['a b/ü#%.txt', 'empty', 'huge', 'page.html']);
  expect((await bytesOf(id, 'a b/ü#%.txt')).equals(numbers)).toBe(true);
  expect(String(await bytesOf(id, 'empty'))).toBe('');
  const get = (path: string) => cluster.request(`/api/tasks/${id}/files/${path}`);
  expect((await get('page.html')).headers.get('content-type')).toBe('application/octet-stream');
  await expectProblem(get('huge'), 413, 'too_large');
  for (const path of ['link', 'a%20b', '..%2Foutside.txt', encodeURIComponent(outside)]) {
    await expectProblem(get(path), 404, 'not_found');
  }

  const saved = await debrief(['result', id, '--out', 'out']);
  expect([saved.exitCode, saved.stderr]).toEqual([
    1,
    expect.stringContaining('huge was not saved'),
  ]);
  expect(await readFile(join(cluster.dir, 'out/page.html'), 'utf8')).toBe('x\r\n');
  expect((await debrief(['result', id, '--out', 'out'])).stderr).toContain('already exists');
});

test("a check that rewrites or deletes the agent's files does not change the result", async () => {
  await startRunner();
  const { id } = await cluster.runTask({
    ...shellTask(`echo one > a.txt; echo two > b.txt; ${finish()}`),
    repo: { url: createRepo(cluster.dir) },
    verify: 'echo formatted >> a.txt; rm b.txt; touch coverage.out',
  });
  const { files } = await cluster.client.getResult(id);
  expect(files.map(({ path }) => path)).toEqual(['a.txt', 'b.txt']);
  expect(String(await bytesOf(id, 'a.txt'))).toBe('one\n');
});

test('the files of an earlier run are replaced, and what held them is deleted', async () => {
  await startRunner();
  const { id } = await cluster.runTask(shellTask(`echo $DEBRIEF_RUN > n.txt; ${finish()}`));
  await cluster.client.sendMessage(id, { content: 'Again.' });
  await cluster.waitForTask(id);
  const parts = cluster.db.collection<{ _id: string }>('file_parts');
  const ofFirstRun = { _id: { $regex: `^${id}/0+1/` } };
  await until('the clean-up', async () => (await parts.countDocuments(ofFirstRun)) === 0);
  expect(String(await bytesOf(id, 'n.txt'))).toBe('2\n');
});
