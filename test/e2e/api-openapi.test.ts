import { execFile } from 'node:child_process';
import { copyFile, mkdtemp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { TOKEN } from '../support/cluster.ts';
import { createRepo } from '../support/git.ts';
import { json } from '../support/http.ts';
import { cleanEnv, ROOT } from '../support/processes.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({ env: { DEBRIEF_RUNNER_NAME: 'described' } });
const COMMITTED = `${ROOT}/docs/openapi.json`;
const document = JSON.parse(await readFile(COMMITTED, 'utf8'));

test('the committed document is the one that is served; `npm run openapi` rewrites it', async () => {
  expect(document).toEqual(await (await cluster.request('/api/openapi.json')).json());
});

test('every operation replies as the document says, with no field that it leaves out', async () => {
  // The document allows for fields to come, but today's replies must all be described.
  const closed = JSON.parse(JSON.stringify(document), (_, value) =>
    value?.type === 'object' && value.properties
      ? { additionalProperties: false, ...value }
      : value,
  );
  const ajv = addFormats(new Ajv2020({ strict: false })).addSchema(closed, 'api');
  const called = new Set<string>();
  let id = '0'.repeat(16);
  let file = '';
  // Of the runner, and also of a project and a token.
  const name = 'described';

  async function call(status: number, method: string, route: string, body?: object) {
    const [path = ''] = route.split('?');
    const operation = document.paths[path][method.toLowerCase()];
    const response = await cluster.request(
      route
        .replace('{id}', id)
        .replace('{name}', name)
        .replace('{file}', file)
        .replace('{path}', 'file'),
      json(method, body),
    );
    expect([route, response.status]).toEqual([route, status]);
    if (response.ok) called.add(operation.operationId);

    const listed = status in operation.responses || response.ok ? status : 'default';
    const type = response.headers.get('content-type')?.split(';')[0];
    expect(Object.keys(operation.responses[listed].content ?? {})).toEqual(type ? [type] : []);
    if (!type?.endsWith('json')) return response.body?.cancel();

    const place = ['paths', path, method.toLowerCase(), 'responses', listed, 'content', type];
    const pointer = place.map((part) => encodeURIComponent(`${part}`.replaceAll('/', '~1')));
    const validate = ajv.getSchema(`api#/${pointer.join('/')}/schema`)!;
    const reply = await response.json();
    expect([route, validate(reply), validate.errors]).toEqual([route, true, null]);
    return reply;
  }

  await call(404, 'GET', '/api/tasks/{id}');
  await call(400, 'POST', '/api/tasks', {});
  ({ id: file } = await call(201, 'POST', '/api/files?name=notes.json', { any: 'bytes' }));
  ({ id } = await call(201, 'POST', '/api/tasks', {
    ...shellTask(byRun(ask('Which?', ['a', 'b']), `echo work > file; ${finish()}`)),
    repo: { url: createRepo(cluster.dir) },
    verify: 'test -e file',
    tags: ['described'],
    attachments: [file],
    metadata: { ticket: '7' },
  }));
  expect(await call(200, 'GET', '/api/tasks/{id}?wait=55')).toHaveProperty('question');
  await call(200, 'POST', '/api/tasks/{id}/answer', { answers: ['a'] });
  await call(409, 'POST', '/api/tasks/{id}/answer', { answer: 'b' });
  expect(await call(200, 'GET', '/api/tasks/{id}?wait=55')).toHaveProperty('git');
  for (const part of [
    'runs',
    'log',
    'diff',
    'bundle',
    'events',
    'history',
    'result',
    'files/{path}',
  ]) {
    await call(200, 'GET', `/api/tasks/{id}/${part}`);
  }
  // A shell script keeps no conversation, so the task's patch stands in for one.
  const conversation = { agent: 'shell', session_id: 's', file: '$checkpoint.workspace.patch' };
  await cluster.db
    .collection('tasks')
    .updateOne({ id }, [{ $set: { 'checkpoint.conversation': conversation } }]);
  for (const part of ['attachments', 'attachments/{file}', 'conversation']) {
    await call(200, 'GET', `/api/tasks/{id}/${part}`);
  }
  await call(200, 'POST', '/api/tasks/{id}/close');
  await call(202, 'POST', '/api/tasks/{id}/merge', { method: 'squash' });
  await cluster.waitForTask(id, ({ landing }) => landing?.state === 'merged');
  await call(202, 'POST', '/api/tasks/{id}/summarize');
  await call(200, 'PUT', '/api/tasks/{id}/pin', { status: 'blocked', reason: 'On me.' });
  await call(200, 'DELETE', '/api/tasks/{id}/pin');
  await call(200, 'POST', '/api/tasks/{id}/messages', { content: 'x', agent: { type: 'codex' } });
  await call(200, 'POST', '/api/tasks/{id}/cancel');
  await call(200, 'POST', '/api/tasks/{id}/retry');
  await call(200, 'PATCH', '/api/tasks/{id}', { name: 'Renamed' });
  await call(200, 'PUT', '/api/pause', { reason: 'Upgrading.' });
  await call(200, 'POST', '/api/runners/{name}/drain');
  await call(200, 'POST', '/api/runners/{name}/resume');
  await call(200, 'PUT', '/api/projects/{name}', { defaults: { nudges: 1 }, secrets: ['KEY'] });
  await call(200, 'GET', '/api/projects/{name}');
  await call(201, 'POST', '/api/tokens', { name, role: 'viewer', projects: [name] });
  for (const part of ['tasks', 'stats', 'events', 'agents', 'runners', 'holds', 'session']) {
    await call(200, 'GET', `/api/${part}`);
  }
  for (const part of ['summarizers', 'pause', 'projects', 'tokens', 'usage']) {
    await call(200, 'GET', `/api/${part}`);
  }
  for (const path of ['/api/pause', '/api/projects/{name}', '/api/tokens/{name}']) {
    await call(204, 'DELETE', path);
  }
  await call(200, 'POST', '/api/session');
  for (const path of ['/api/openapi.json', '/healthz', '/readyz', '/metrics']) {
    await call(200, 'GET', path);
  }
  for (const path of ['/api/tasks/{id}', '/api/holds', '/api/session']) {
    await call(204, 'DELETE', path);
  }

  const described = Object.values<object>(document.paths).flatMap((item) => Object.values(item));
  expect(called).toEqual(new Set(described.map(({ operationId }) => operationId)));
});

test('a client generated by openapi-typescript type-checks, and drives a task', async () => {
  const tools = `${ROOT}/test/openapi-client`;
  const cwd = await mkdtemp(join(cluster.dir, 'client-'));
  await symlink(`${tools}/node_modules`, join(cwd, 'node_modules'));
  await copyFile(`${tools}/drive.ts`, join(cwd, 'drive.ts'));
  await writeFile(join(cwd, 'package.json'), '{"type": "module"}');
  const node = (...args: string[]) =>
    promisify(execFile)(process.execPath, args, { cwd, env: cleanEnv(cwd) }).catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    });

  await node('node_modules/.bin/openapi-typescript', COMMITTED, '--output', 'schema.d.ts');
  await node(
    'node_modules/.bin/tsc',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    'drive.ts',
  );
  const { instructions } = shellTask(byRun(ask('Which?', ['Red', 'Blue']), finish('Painted.')));
  const args = JSON.stringify([cluster.url, TOKEN, instructions]);
  const program = `import('./drive.js').then((m) => m.drive(...${args})).then(JSON.stringify).then(console.log)`;

  expect(JSON.parse((await node('--eval', program)).stdout)).toMatchObject({
    task: { status: 'done', summary: 'Painted.', interactions: [{}, { content: 'Blue' }] },
    refusal: 'invalid_request',
  });
});
