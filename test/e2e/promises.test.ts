// The two promises: a program written against the release keeps working, and data that the release
// stored opens whole. The tests of the upgrade are the steps of one story, and run in order.
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client, CreateTask, Task } from '@debrief/shared/client';
import {
  checkDocument,
  COLLECTION_NAMES,
  connectStore,
  indexForSearch,
  MIGRATIONS,
} from '@debrief/shared/store';
import { stateSchema } from '@debrief/shared/task';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { mongo } from 'mongoose';
import { TOKEN } from '../support/cluster.ts';
import { cleanEnv, freePort, launch, ROOT, type TestProcess } from '../support/processes.ts';
import { buildRelease } from '../support/release.ts';
import { startMongo, startRedis, type TestServer } from '../support/servers.ts';
import {
  ask,
  byRun,
  finish,
  SHELL_AGENTS,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';

let dir: string;
let release: string;

beforeAll(async () => {
  dir = await realpath(await mkdtemp(join(tmpdir(), 'debrief-test-')));
  release = await buildRelease(dir);
});
afterAll(() => rm(dir, { recursive: true, force: true, maxRetries: 10 }));

const read = (...path: string[]) => readFile(join(...path), 'utf8');
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, it]) => it!);
const missing = (wanted: string[], found: string[]) => wanted.filter((it) => !found.includes(it));

describe('an upgrade from the release', () => {
  const services: TestProcess[] = [];
  const tasks: Record<string, Task> = {};
  const before: Record<string, Awaited<ReturnType<typeof readWhole>>> = {};
  const keyed = {
    ...shellTask(`echo work > file; ${finish()}`),
    tags: ['a'],
    metadata: { b: 'c' },
  };
  let servers: TestServer[];
  let settings: Record<string, string>;
  let driver: mongo.MongoClient;
  /** The released client, from first to last. */
  let client: Client;
  let releasedRunner: TestProcess;

  const stored = (name: string) => driver.db().collection<mongo.Document & { _id: string }>(name);

  async function start(root: string, name: string) {
    const home = join(dir, `home-${services.length}`);
    const argv = [process.execPath, join(root, 'bin/debrief.js'), name];
    const service = launch(argv, cleanEnv(home, settings), dir);
    services.push(service);
    await service.waitForOutput(/"msg":"ready"/);
    return service;
  }

  function reach(id: string, state: Task['state']) {
    return until(`task ${id} to be ${state}`, async () => {
      const task = await client.getTask(id);
      return task.state === state && task;
    });
  }

  async function make(name: string, request: CreateTask, state: Task['state']) {
    const { id } = await client.createTask(request, { idempotencyKey: name });
    tasks[name] = await reach(id, state);
    return id;
  }

  async function readWhole(id: string) {
    const [task, { data: runs }] = await Promise.all([client.getTask(id), client.listRuns(id)]);
    const ended = runs.some((run) => run.ended_at);
    const log = ended ? await (await client.getLog(id)).text() : undefined;
    const saved = await stored('tasks').countDocuments({
      _id: id,
      'checkpoint.workspace.patch': { $exists: true },
    });
    const diff = saved ? await (await client.getDiff(id)).text() : undefined;
    return { task, runs, log, diff };
  }

  /** Its second failure is followed by a backoff, and its third is the last. */
  const failing = () => ({ ...shellTask(finish()), repo: { url: join(dir, 'no-such-repo') } });

  beforeAll(async () => {
    const [mongod, redis] = (servers = await Promise.all([startMongo(dir), startRedis(dir)]));
    driver = new mongo.MongoClient(mongod.url);
    await writeFile(join(dir, 'agents.json'), JSON.stringify(SHELL_AGENTS));
    for (let home = 0; home < 10; home += 1) await mkdir(join(dir, `home-${home}`));
    const port = await freePort();
    settings = {
      MONGODB_URL: mongod.url,
      REDIS_URL: redis.url,
      DEBRIEF_TOKEN: `tester:${TOKEN}`,
      DEBRIEF_PORT: `${port}`,
      DEBRIEF_AGENTS_FILE: join(dir, 'agents.json'),
    };
    const [api, summarizer, runner] = await Promise.all([
      start(release, 'api'),
      start(release, 'summarizer'),
      start(release, 'runner'),
    ]);
    releasedRunner = runner;
    const { createClient } = await import(join(release, 'dist/client.js'));
    client = createClient({ url: `http://127.0.0.1:${port}`, token: TOKEN });

    const asking = byRun(
      `echo one > file; ${ask('More?', ['Yes'])}`,
      `echo two >> file; ${finish()}`,
    );
    const unserved = { instructions: 'No runner has this agent.' };
    await Promise.all([
      make('completed', keyed, 'completed'),
      make('failed', failing(), 'failed'),
      make('awaiting_answer', shellTask(asking), 'awaiting_answer'),
      make('also_waiting', shellTask(asking), 'awaiting_answer'),
    ]);
    const queued = await make('queued', unserved, 'queued');
    await make('pending', { ...shellTask(finish()), depends_on: [queued] }, 'pending');
    await client.cancel(await make('cancelled', unserved, 'queued'));
    await until('every run to be read', async () => {
      return (await stored('tasks').countDocuments({ judging: { $exists: true } })) === 0;
    });
    await summarizer.end();
    await make('summarizing', shellTask(finish()), 'summarizing');
    await make('running', shellTask(`${waitForFile(join(dir, 'gate'))}; ${finish()}`), 'running');

    for (const [name, { id }] of Object.entries(tasks)) before[name] = await readWhole(id);
    expect(await stored('tasks').findOne({ _id: tasks.failed!.id })).toHaveProperty('not_before');
    await api.end();
    // A short lease makes the sweep frequent. A run is still judged by its own runner's lease.
    settings.DEBRIEF_LEASE_SECONDS = '6';
    await start(ROOT, 'api');
    delete settings.DEBRIEF_LEASE_SECONDS;
  });

  afterAll(async () => {
    await writeFile(join(dir, 'gate'), '');
    await Promise.all(services.map((service) => service.end('SIGKILL')));
    await driver.close();
    await Promise.all(servers.map((server) => server.kill()));
  });

  test.each(stateSchema.options)('opens a %s task whole', async (state) => {
    const { task, runs, log, diff } = before[state]!;
    expect(task.state).toBe(state);
    // No summarizer is up, which today's API says on the task. That is one more revision.
    const explained = state === 'summarizing' && {
      state_reason: await until(
        'the reason',
        async () => (await client.getTask(task.id)).state_reason,
      ),
      rev: task.rev + 1,
      updated_at: expect.any(String),
    };
    if (explained) expect(explained.state_reason).toBe('no_summarizer');
    const now = await readWhole(task.id);
    expect(now).toMatchObject({ task: { ...task, ...explained }, runs, log, diff });
    expect(now.task).not.toHaveProperty('not_before');
  });

  test('leaves every stored document as the schemas describe it', async () => {
    expect(await stored('meta').findOne()).toMatchObject({ migrated: MIGRATIONS.length });
    expect(await stored('tasks').findOne({ _id: tasks.failed!.id })).toHaveProperty(
      'backoff_until',
    );
    for (const name of COLLECTION_NAMES) {
      for (const document of await stored(name).find().toArray()) {
        await checkDocument(name, document);
      }
    }
  });

  test('knows a request whose idempotency key the release stored', async () => {
    const options = { idempotencyKey: 'completed' };
    expect((await client.createTask(keyed, options)).id).toBe(tasks.completed!.id);
    await expect(client.createTask({ ...keyed, tags: ['z'] }, options)).rejects.toThrow(
      'another body',
    );
  });

  test('finishes the tasks that were running and summarizing', async () => {
    await start(ROOT, 'summarizer');
    await writeFile(join(dir, 'gate'), '');
    for (const { id } of [tasks.running!, tasks.summarizing!]) {
      expect(await reach(id, 'completed')).toMatchObject({ status: 'done' });
      expect((await client.listRuns(id)).data).toHaveLength(1);
    }
  });

  test('has a released runner continue an answered task, and cleans up after it', async () => {
    const { id } = tasks.also_waiting!;
    const parts = () => stored('file_parts').distinct('_id', { _id: { $regex: `^${id}/` } });
    const replaced = await parts();
    expect(replaced).not.toEqual([]);
    await client.answer(id, { answer: 'Yes' });
    expect(await reach(id, 'completed')).toMatchObject({ status: 'done' });
    await until('the replaced checkpoint to go', async () =>
      (await parts()).every((part) => !replaced.includes(part)),
    );
    expect(await (await client.getDiff(id)).text()).toContain('+one\n+two');
  });

  test('lets a released runner restart, and never shows its backoff as `not_before`', async () => {
    await releasedRunner.end();
    releasedRunner = await start(release, 'runner');
    const { id } = await client.createTask(failing());
    expect(await reach(id, 'failed')).not.toHaveProperty('not_before');
    expect((await client.listRuns(id)).data).toHaveLength(3);
    const document = await stored('tasks').findOne({ _id: id });
    expect(document?.not_before ?? document?.backoff_until).toEqual(expect.any(String));
  });

  test('finds parts of words in what the release stored, and in what its runner wrote since', async () => {
    const states = async (q: string) =>
      (await client.listTasks({ q })).data.map(({ state }) => state);
    const found = async () => [await states('unne agen'), await states('uch-rep')];
    const expected = [
      ['cancelled', 'queued'],
      ['failed', 'failed'],
    ];
    expect(await found()).toEqual(expected);
    const store = await connectStore(settings.MONGODB_URL!, 60_000);
    for await (const _ of indexForSearch(store, new Date()));
    await store.close();
    expect(await found()).toEqual(expected);
  });

  test("continues the waiting task on today's runner, from the release's checkpoint", async () => {
    await releasedRunner.end();
    await start(ROOT, 'runner');
    const { id } = tasks.awaiting_answer!;
    await client.answer(id, { answer: 'Yes' });
    const task = await reach(id, 'completed');
    expect(task.status).toBe('done');
    expect(task.interactions?.map(({ type }) => type)).toEqual(['question', 'answer']);
    expect(await (await client.getDiff(id)).text()).toContain('+one\n+two');
  });

  test('starts the pending task once its dependency is done', async () => {
    await client.cancel(tasks.queued!.id);
    await client.pin(tasks.queued!.id, { status: 'done' });
    expect(await reach(tasks.pending!.id, 'completed')).toMatchObject({ status: 'done' });
  });

  test('keeps every released route, parameter, field and value', async () => {
    const released = JSON.parse(await read(release, 'docs/openapi.json'));
    const reply = await fetch(`http://127.0.0.1:${settings.DEBRIEF_PORT}/api/openapi.json`, {
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    const wanted = listApiFacts(released);
    expect(wanted).toContain(
      '/api/tasks post requestBody content application/json schema properties agent properties model',
    );
    expect(missing(wanted, listApiFacts((await reply.json()) as object))).toEqual([]);
  });
});

/** Every path through an OpenAPI document, with references followed, and without prose or limits. */
function listApiFacts(document: { paths?: object }): string[] {
  const ignored =
    /^(description|summary|tags|examples?|default|pattern|required|(exclusiveM|m)(in|ax)(imum|Length|Items))$/;
  function walk(node: unknown, path: string): string[] {
    if (typeof node !== 'object' || node === null) return [`${path} = ${String(node)}`];
    // Lists are sets: parameters go by name, and alternatives by what they hold.
    if (Array.isArray(node)) {
      return node.flatMap((item) => walk(item, item.name ? `${path} ${item.name}` : path));
    }
    return Object.entries(node).flatMap(([key, value]) => {
      if (key === '$ref') {
        const steps: string[] = value.split('/').slice(1);
        return walk(
          steps.reduce((parent, step) => Reflect.get(parent, step), document),
          path,
        );
      }
      // A parameter that gains an alternative, such as a list of values, still takes the old one.
      if (key === 'anyOf' && / parameters \S+ schema$/.test(path)) return walk(value, path);
      if (ignored.test(key) && !path.endsWith(' properties')) return [];
      const below = `${path} ${key}`.trim();
      return [below, ...walk(value, below)];
    });
  }
  return [...new Set(walk(document.paths, ''))];
}

test('the CLI keeps every released command and flag', async () => {
  async function help(root: string, ...command: string[]) {
    const argv = [join(root, 'bin/debrief.js'), ...command, '--help'];
    return (await execa(process.execPath, argv, { env: cleanEnv(dir), extendEnv: false })).stdout;
  }
  const commandsIn = (text: string) =>
    matches(text, /^ {2}([a-z][\w|-]*) /gm).flatMap((it) => it.split('|'));
  const flagsIn = (text: string) =>
    matches(text, /^ {2}(-[\w-]+(?:, -[\w-]+)?)/gm).flatMap((flags) => flags.split(', '));

  const commands = commandsIn(await help(release));
  expect(commands).toEqual(expect.arrayContaining(['run', 'answer', 'runner']));
  expect(missing(commands, commandsIn(await help(ROOT)))).toEqual([]);
  for (const command of commands) {
    const [then, now] = await Promise.all([help(release, command), help(ROOT, command)]);
    expect({ command, lost: missing(flagsIn(then), flagsIn(now)) }).toEqual({ command, lost: [] });
  }
});

test('the code still names every released variable', async () => {
  async function variablesIn(root: string) {
    const files = (await readdir(join(root, 'dist'))).filter((file) => file.endsWith('.js'));
    const code = await Promise.all(files.map((file) => read(root, 'dist', file)));
    return [...new Set(matches(code.join('\n'), /\b(DEBRIEF_[A-Z_]+)/g))];
  }
  const released = await variablesIn(release);
  expect(released).toContain('DEBRIEF_LEASE_SECONDS');
  expect(missing(released, await variablesIn(ROOT))).toEqual([]);
});

test('./client keeps every released export, method and type', async () => {
  const [then, now] = await Promise.all(
    [release, ROOT].map(async (root) => {
      const exported = await import(join(root, 'dist/client.js'));
      const client = exported.createClient({ url: 'http://127.0.0.1', token: TOKEN });
      return [...Object.keys(exported), ...Object.keys(client)];
    }),
  );
  expect(missing(then!, now!)).toEqual([]);

  // The release exported every name in these files as a type.
  const sources = ['replies', 'requests', 'schema'].map((name) =>
    read(release, `packages/shared/src/task/${name}.ts`),
  );
  const declared = matches((await Promise.all(sources)).join('\n'), /^export \w+ (\w+)/gm);
  const names = [...declared, 'Client', 'Connection', 'StreamOptions'].join(', ');
  const program = join(dir, 'program.mts');
  await writeFile(program, `export type { ${names} } from '${ROOT}/dist/types/client.js';`);
  const flags = ['--noEmit', '--skipLibCheck', '--module', 'nodenext'];
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  const checked = await execa(tsc, [...flags, program], { cwd: dir, reject: false });
  expect(checked).toMatchObject({ stdout: '', exitCode: 0 });
});
