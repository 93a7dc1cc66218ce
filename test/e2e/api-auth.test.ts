import { ENDPOINTS } from '@debrief/api/routes/endpoints';
import { createClient } from '@debrief/shared/client';
import { describe, expect, test } from '@jest/globals';
import { TOKEN } from '../support/cluster.ts';
import { expectProblem, statusOf } from '../support/http.ts';
import { cleanEnv, DEBRIEF, launch } from '../support/processes.ts';
import { useCluster } from '../support/use-cluster.ts';

const BOT_TOKEN = 'the-bots:secret';
const cluster = useCluster({
  runners: 0,
  summarizers: 0,
  env: { DEBRIEF_TOKEN: `tester:${TOKEN}, bot:${BOT_TOKEN}`, DEBRIEF_LOG_LEVEL: 'debug' },
});

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

async function signIn(url = cluster.url, token = TOKEN) {
  const response = await fetch(`${url}/api/session`, { method: 'POST', headers: bearer(token) });
  const header = response.headers.get('set-cookie')!;
  return { header, cookie: header.split(';')[0]! };
}

test('only the health checks and the page are open without a token', async () => {
  const routes = [...ENDPOINTS, { method: 'get', path: '/admin/queues' }];
  const open: string[] = [];
  for (const { method, path } of routes) {
    const url = cluster.url + path.replace('{id}', '0'.repeat(16));
    const response = await fetch(url, { method: method.toUpperCase() });
    if (response.ok) open.push(path);
    else await expectProblem(response, 401, 'unauthorized');
  }
  expect(open).toEqual(['/healthz', '/readyz']);
});

test("a token's name signs what is done with it", async () => {
  const bot = createClient({ url: cluster.url, token: BOT_TOKEN });
  const { id, created_by } = await bot.createTask({ instructions: 'x' });
  const { interactions } = await cluster.client.sendMessage(id, { content: 'And more.' });
  await bot.cancel(id);
  const { pin } = await bot.pin(id, { status: 'done' });
  expect([created_by, interactions?.[0]?.by, pin?.by]).toEqual(['bot', 'tester', 'bot']);
});

describe('the cookie', () => {
  test('is not the token, is hidden from scripts, and is cleared by signing out', async () => {
    const { header, cookie } = await signIn();
    expect(header).toMatch(/HttpOnly; SameSite=Strict/);
    expect(header).not.toContain(TOKEN);
    expect(await statusOf(`${cluster.url}/api/tasks`, bearer(cookie.split('=')[1]!))).toBe(401);
    const out = await fetch(`${cluster.url}/api/session`, {
      method: 'DELETE',
      headers: { cookie },
    });
    expect(out.headers.get('set-cookie')).toMatch(/^debrief_session_\w+=;.*1970/);
  });

  test('cannot be made to last longer', async () => {
    const { cookie } = await signIn();
    expect(await statusOf(`${cluster.url}/api/tasks`, { cookie })).toBe(200);
    expect(await statusOf(`${cluster.url}/api/tasks`, { cookie: cookie.replace('=', '=9') })).toBe(
      401,
    );
  });

  test('works on another API process, and dies with its token', async () => {
    const [kept, withdrawn] = [await signIn(), await signIn(cluster.url, BOT_TOKEN)];
    const other = await cluster.startApi({ DEBRIEF_TOKEN: `tester:${TOKEN},bot:a-new-secret` });
    const session = (cookie: string) => fetch(`${other.url}/api/session`, { headers: { cookie } });
    expect(await (await session(`theme=dark; ${kept.cookie}`)).json()).toEqual({
      name: 'tester',
      role: 'admin',
    });
    await expectProblem(session(withdrawn.cookie), 401, 'unauthorized');
    await other.end();
  });

  test.each([
    ['DELETE', '/api/holds', 204],
    ['GET', '/api/tasks', 200],
    ['GET', '/admin/queues', 200],
    ['PUT', '/admin/queues/api/queues/summaries/resume', 200],
  ])('is good for %s %s from its own origin only', async (method, path, ok) => {
    const { cookie } = await signIn();
    const send = (headers: object) => statusOf(cluster.url + path, { cookie, ...headers }, method);
    const anotherPort = 'http://127.0.0.1:1';

    expect(await send({ origin: cluster.url })).toBe(ok);
    expect(await send({ referer: `${cluster.url}/runners` })).toBe(ok);
    expect(await send({ 'sec-fetch-site': 'same-origin' })).toBe(ok);
    expect(await send({ origin: 'https://elsewhere.example' })).toBe(403);
    expect(await send({ origin: anotherPort })).toBe(403);
    expect(await send({ origin: 'null' })).toBe(403);
    expect(await send({ referer: `${anotherPort}/` })).toBe(403);
    expect(await send({ 'sec-fetch-site': 'same-site' })).toBe(403);
    expect(await send({ origin: anotherPort, ...bearer(TOKEN) })).toBe(ok);
  });

  test('works behind a proxy that rewrites Host, once DEBRIEF_URL is set', async () => {
    const origin = 'https://debrief.example';
    const api = await cluster.startApi({ DEBRIEF_URL: `${origin}/` });
    const { header, cookie } = await signIn(api.url);
    expect(header).toContain('Secure');
    expect(await statusOf(`${api.url}/api/holds`, { cookie, origin }, 'DELETE')).toBe(204);
    const fromPage = { cookie, referer: `${origin}/runners` };
    expect(await statusOf(`${api.url}/admin/queues`, fromPage)).toBe(200);
    const plain = { cookie, origin: 'http://debrief.example' };
    expect(await statusOf(`${api.url}/api/holds`, plain, 'DELETE')).toBe(403);
    const task = await api.client.createTask({ instructions: 'x' });
    expect(task.url).toBe(`${origin}/tasks/${task.id}`);
    await api.end();
  });
});

test('guessing is held back, and does not lock out a right token at the same address', async () => {
  const api = await cluster.startApi();
  const guess = (token: string) => statusOf(`${api.url}/api/tasks`, bearer(token));
  const statuses = await Promise.all(Array.from({ length: 120 }, (_, n) => guess(`guess-${n}`)));
  expect(statuses.filter((status) => status === 401)).toHaveLength(100);
  expect(statuses.filter((status) => status === 429)).toHaveLength(20);
  expect(await guess(TOKEN)).toBe(200);
  await api.end();
});

test('the dashboard lists every queue, and loads nothing from other hosts', async () => {
  const page = await cluster.request('/admin/queues');
  expect(page.headers.get('content-security-policy')).toContain("default-src 'self'");
  const html = await page.text();
  expect(html).not.toMatch(/(href|src)="(https?:)?\/\//);
  const script = /src="(static\/[^"]+)"/.exec(html)![1];
  expect((await cluster.request(`/admin/queues/${script}`)).status).toBe(200);

  const listing = await cluster.request('/admin/queues/api/queues');
  const { queues } = (await listing.json()) as { queues: { name: string }[] };
  expect(queues.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['runs-claude', 'summaries']),
  );
  const broken = { method: 'POST', body: '{' };
  const reply = cluster.request('/admin/queues/api/queues/summaries/add', broken);
  await expectProblem(reply, 400, 'malformed_json');
});

test('no token or cookie reaches the log, even at the debug level', async () => {
  const { cookie } = await signIn();
  await fetch(`${cluster.url}/api/agents?token=${TOKEN}`, { headers: { cookie } });
  await cluster.api.waitForOutput(/"path":"\/api\/agents","status":400/);
  for (const secret of [TOKEN, BOT_TOKEN, cookie.split('=')[1]]) {
    expect(cluster.api.output()).not.toContain(secret);
  }
});

test.each<[string, () => Record<string, string>]>([
  ['DEBRIEF_TOKEN: must be set', () => ({ DEBRIEF_TOKEN: '' })],
  ['DEBRIEF_TOKEN: must be a secret', () => ({ DEBRIEF_TOKEN: 'alice:' })],
  ['DEBRIEF_TOKEN: two names', () => ({ DEBRIEF_TOKEN: 'a:same,b:same' })],
  ['DEBRIEF_URL: must be a URL', () => ({ DEBRIEF_URL: 'debrief.example' })],
  ['DEBRIEF_PORT: must be a number', () => ({ DEBRIEF_PORT: 'http' })],
  ['DEBRIEF_PORT: port', () => ({ DEBRIEF_PORT: cluster.api.port })],
  ['DEBRIEF_WEBHOOK_SECRET: must be set', () => ({ DEBRIEF_WEBHOOK_URL: cluster.url })],
  ['DEBRIEF_WEBHOOK_SECRET: must be base64', () => ({ DEBRIEF_WEBHOOK_SECRET: 'not base64!' })],
])('the API refuses to start, and says "%s…"', async (message, settings) => {
  const env = cleanEnv(cluster.dir, { ...cluster.settings, DEBRIEF_PORT: '0', ...settings() });
  const api = launch([process.execPath, DEBRIEF, 'api'], env);
  await api.waitForOutput(new RegExp(message));
  expect(await api.exited).toBe(1);
  expect(api.output()).not.toMatch(/^\s+at /m);
});
