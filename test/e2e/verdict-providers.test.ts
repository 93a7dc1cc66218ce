// Each provider on the wire: the real SDKs and the real `claude`, against scripted servers.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { judge } from '@debrief/summarizer/judge';
import { judgeOptionsFrom } from '@debrief/summarizer/settings';
import { afterAll, afterEach, describe, expect, jest, test } from '@jest/globals';
import { agentEnvironment } from '../support/agent-clis.ts';
import { caseOf, modelReply } from '../support/cases.ts';
import { startAnthropicModel } from '../support/models/anthropic.ts';
import { startChatModel } from '../support/models/chat-completions.ts';
import {
  type ScriptedModel,
  type Step,
  sendJson,
  startScriptedModel,
  TOKENS_PER_REPLY,
} from '../support/models/scripted-model.ts';
import { freePort } from '../support/processes.ts';

const PROVIDERS = ['anthropic', 'openai', 'claude-cli'] as const;
type Provider = (typeof PROVIDERS)[number];

const KEY = 'made-up-key-for-the-verdict';
const home = await mkdtemp(join(tmpdir(), 'debrief-test-'));
const servers: ScriptedModel[] = [];
afterEach(async () => {
  jest.restoreAllMocks();
  await Promise.all(servers.splice(0).map((server) => server.close()));
});
afterAll(() => rm(home, { recursive: true, force: true }));

const says = (text = modelReply()): Step => ({ blocks: [{ text }] });
const fails = (status: number, more: object = {}): Step => ({
  status,
  error: { type: 'api_error', message: 'Scripted.' },
  ...more,
});

async function serve(provider: Provider, ...script: Step[]) {
  const server = await (provider === 'openai' ? startChatModel : startAnthropicModel)(script);
  servers.push(server);
  return server;
}

async function serveBody(body: unknown) {
  const server = await startScriptedModel(
    { generates: /./, errorBody: () => ({}), reply: (response) => sendJson(response, 200, body) },
    [],
  );
  servers.push(server);
  return server;
}

/** The rules read the default ending as unfinished, so a done brief is the model's. */
async function ask(
  provider: Provider,
  { url }: { url: string },
  env = {},
  ending = 'Let me look.',
) {
  const options = judgeOptionsFrom({
    ...(await agentEnvironment(home, {})),
    DEBRIEF_MODEL_PROVIDER: provider,
    DEBRIEF_MODEL_URL: url,
    DEBRIEF_MODEL_KEY: KEY,
    ...env,
  });
  return judge(caseOf(ending), options);
}

const BY_MODEL = { source: 'model', finished: true, model_tokens: TOKENS_PER_REPLY };
const byRules = (error: RegExp) => ({
  source: 'rules',
  finished: false,
  model_error: expect.stringMatching(error),
});

describe.each(PROVIDERS)('%s', (provider) => {
  test('asks a small model once, with the key and no tools, and reads JSON inside prose', async () => {
    const server = await serve(provider, says(`Here it is: ${modelReply()} Bye.`));
    expect(await ask(provider, server)).toMatchObject(BY_MODEL);
    const [request, ...others] = server.requests;
    expect(others).toEqual([]);
    expect(request!.body.model).toMatch(/haiku|mini/);
    expect(request!.body.tools ?? []).toEqual([]);
    expect(request!.headers['x-api-key'] ?? request!.headers.authorization).toContain(KEY);
    expect(request!.text).toMatch(/hand-over.*Let me look|Let me look.*hand-over/s);
  });

  test('waits as long as a 429 asks, then tries again', async () => {
    const server = await serve(provider, fails(429, { headers: { 'retry-after': '2' } }), says());
    const started = Date.now();
    expect(await ask(provider, server)).toMatchObject(BY_MODEL);
    expect(Date.now() - started).toBeGreaterThanOrEqual(2000);
  });

  test('gives up at once on a wait that is longer than its time limit', async () => {
    const server = await serve(
      provider,
      fails(429, { headers: { 'retry-after': '3600' } }),
      says(),
    );
    expect(await ask(provider, server)).toMatchObject(byRules(/429/));
    expect(server.requests).toHaveLength(1);
  });

  test('gives up on 500s after two retries', async () => {
    const server = await serve(provider, fails(500, { repeat: true }));
    expect(await ask(provider, server)).toMatchObject(byRules(/500/));
    expect(server.requests).toHaveLength(3);
  });

  test.each([modelReply().slice(0, -20), 'I cannot help with that.'])(
    'falls to the rules on %j',
    async (text) => {
      expect(await ask(provider, await serve(provider, says(text)))).toMatchObject(
        byRules(/no verdict/),
      );
    },
  );

  test('leaves room for a model that thinks by default', async () => {
    const server = await serve(provider, says());
    await ask(provider, server);
    const { max_tokens, max_completion_tokens, thinking } = server.requests[0]!.body;
    expect(max_tokens ?? max_completion_tokens).toBe(16_000);
    expect(thinking).toBeUndefined();
  });

  test('never stores a key that the server quotes', async () => {
    const error = { type: 'permission_error', message: `${KEY} is not allowed` };
    const brief = await ask(provider, await serve(provider, fails(403, { error, repeat: true })));
    expect(brief).toMatchObject(byRules(/\[key\] is not allowed/));
    expect(JSON.stringify(brief)).not.toContain(KEY);
  });

  test("ignores the agents' own URL, keys and headers", async () => {
    const [server, elsewhere] = [await serve(provider, says()), await serve(provider)];
    const ambient = Object.fromEntries(
      ['ANTHROPIC', 'OPENAI'].flatMap((prefix) => [
        [`${prefix}_BASE_URL`, elsewhere.url],
        [`${prefix}_CUSTOM_HEADERS`, 'x-extra: ambient\nauthorization: ambient'],
        ...['API_KEY', 'AUTH_TOKEN', 'ORG_ID'].map((name) => [`${prefix}_${name}`, 'ambient']),
      ]),
    );
    jest.replaceProperty(process, 'env', ambient);
    expect(await ask(provider, server, ambient)).toMatchObject(BY_MODEL);
    expect(JSON.stringify(server.requests[0]!.headers)).not.toContain('ambient');
    expect(elsewhere.requests).toEqual([]);
  });
});

test('a model that hangs is given up after 30 s, by every provider', async () => {
  const hang: Step = { ...says(), until: new Promise(() => {}), repeat: true };
  const briefs = await Promise.all(
    PROVIDERS.map(async (provider) => ask(provider, await serve(provider, hang))),
  );
  expect(briefs).toMatchObject(PROVIDERS.map(() => byRules(/no reply in 30 s/)));
});

describe.each([
  ['anthropic', 'output_config', { content: [], stop_reason: 'refusal' }],
  ['openai', 'response_format', { choices: [{ message: { content: null, refusal: 'No.' } }] }],
] as const)('%s over HTTP', (provider, schemaField, refusal) => {
  test('asks for structured output, until the server has refused it', async () => {
    const server = await serve(
      provider,
      fails(400, { match: schemaField, repeat: true }),
      says(),
      says(),
    );
    const options = judgeOptionsFrom({
      DEBRIEF_MODEL_PROVIDER: provider,
      DEBRIEF_MODEL_URL: server.url,
      DEBRIEF_MODEL: 'local',
    });
    expect(await judge(caseOf('One.'), options)).toMatchObject(BY_MODEL);
    expect(await judge(caseOf('Two.'), options)).toMatchObject(BY_MODEL);
    expect(server.requests.map(({ body }) => [body.model, schemaField in body])).toEqual([
      ['local', true],
      ['local', false],
      ['local', false],
    ]);
  });

  test.each(
    provider === 'openai'
      ? ['length', 'content_filter']
      : ['max_tokens', 'schema_enforcement_failed'],
  )('reads no verdict from a reply that stopped with %s', async (stop) => {
    const brief = await ask(provider, await serve(provider, { ...says(), stop }));
    expect(brief).toMatchObject({ ...byRules(new RegExp(stop)), model_tokens: TOKENS_PER_REPLY });
  });

  test('names the true cause of a 400 that is not about the schema', async () => {
    const error = { type: 'invalid_request_error', message: 'Your credit is too low.' };
    const server = await serve(provider, fails(400, { error }), fails(400));
    expect(await ask(provider, server)).toMatchObject(byRules(/^400 .*Your credit is too low/));
    if (provider === 'openai') expect(server.requests[1]!.body).not.toHaveProperty('max_tokens');
  });

  test('quotes an error that comes with a status of 200', async () => {
    const server = await serveBody({ error: { message: 'The upstream is overloaded.' } });
    expect(await ask(provider, server)).toMatchObject(byRules(/The upstream is overloaded/));
  });

  test('stops reading a reply of 100 MB', async () => {
    let megabytesSent = 0;
    function* flood() {
      for (; megabytesSent < 100; megabytesSent++) yield Buffer.alloc(1024 * 1024, ' ');
    }
    const server = await startScriptedModel(
      {
        generates: /./,
        errorBody: () => ({}),
        reply(response) {
          response.writeHead(200, { 'content-type': 'application/json' });
          pipeline(Readable.from(flood(), { objectMode: false }), response).catch(() => {});
        },
      },
      [],
    );
    servers.push(server);
    expect(await ask(provider, server)).toMatchObject(byRules(/over the limit of 1 MB/));
    expect(megabytesSent).toBeLessThan(50);
  });

  test('goes through the proxy that the environment names, unless NO_PROXY exempts it', async () => {
    const server = await serve(provider, { ...says(), repeat: true });
    const { port } = new URL(server.url);
    const asked: string[] = [];
    // It leads every tunnel to the scripted server, which speaks no TLS.
    const proxy = createServer().on('connect', (request, client) => {
      asked.push(request.url!);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(client, connect(Number(port), '127.0.0.1'), client).catch(() => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const address = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    // `plain` is loopback too, but spelled so that Debrief takes it for another machine.
    const [secure, plain] = [
      { url: `https://127.0.0.1:${port}` },
      { url: `http://[::ffff:7f00:1]:${port}` },
    ];
    const direct = {
      HTTPS_PROXY: '',
      HTTP_PROXY: '',
      https_proxy: '',
      http_proxy: '',
      no_proxy: '',
      NO_PROXY: '',
    };
    const via = (env: object) => ({ ...direct, ...env });

    await ask(provider, secure, via({ HTTPS_PROXY: address, NO_PROXY: '127.0.0.1' }));
    expect(await ask(provider, server, via({ HTTP_PROXY: address }))).toMatchObject(BY_MODEL);
    expect(asked).toEqual([]);
    expect(await ask(provider, plain, via({ HTTP_PROXY: address }))).toMatchObject(BY_MODEL);
    await ask(provider, secure, via({ HTTPS_PROXY: `http://${address}` }));
    expect(new Set(asked)).toEqual(new Set([`[::ffff:7f00:1]:${port}`, `127.0.0.1:${port}`]));
    proxy.close();
  });

  test('says that the model refused', async () => {
    expect(await ask(provider, await serveBody(refusal))).toMatchObject(
      byRules(/refused to answer/),
    );
  });

  test.each([null, { content: 7, choices: [] }])(
    'names the setting when the body is %j',
    async (body) => {
      expect(await ask(provider, await serveBody(body))).toMatchObject(
        byRules(/DEBRIEF_MODEL_URL/),
      );
    },
  );

  test('names the setting when the key is refused, or nothing listens', async () => {
    expect(await ask(provider, await serve(provider, fails(401)))).toMatchObject(
      byRules(/DEBRIEF_MODEL_KEY/),
    );
    const url = `http://127.0.0.1:${await freePort()}`;
    expect(await ask(provider, { url })).toMatchObject(
      byRules(/request failed.*DEBRIEF_MODEL_URL/),
    );
  });

  test('does not carry the key along a redirect', async () => {
    const elsewhere = await serve(provider, says());
    const location = `${elsewhere.url}${provider === 'openai' ? '/chat/completions' : '/v1/messages'}`;
    const server = await serve(provider, fails(307, { headers: { location }, repeat: true }));
    expect(await ask(provider, server)).toMatchObject({ source: 'rules' });
    expect(elsewhere.requests).toEqual([]);
  });
});

test.each(['', '/chat/completions'])(
  'an Azure URL that ends in %j keeps its version',
  async (end) => {
    const seen: unknown[] = [];
    const azure = createServer((request, response) => {
      seen.push(request.url, request.headers['api-key']);
      sendJson(response, 200, { choices: [{ message: { content: modelReply() } }] });
    });
    await once(azure.listen(0, '127.0.0.1'), 'listening');
    const { port } = azure.address() as AddressInfo;
    const url = `http://127.0.0.1:${port}/openai/deployments/mini${end}?api-version=2024-10-21`;
    expect(await ask('openai', { url })).toMatchObject({ source: 'model' });
    expect(seen).toEqual(['/openai/deployments/mini/chat/completions?api-version=2024-10-21', KEY]);
    azure.close().closeAllConnections();
  },
);

describe('claude-cli', () => {
  const ownLogin = { DEBRIEF_MODEL_URL: '', DEBRIEF_MODEL_KEY: '' };

  test("uses the user's own login, and runs none of their hooks", async () => {
    const server = await serve('claude-cli', says());
    const user = join(home, 'user');
    const hooks = [{ hooks: [{ type: 'command', command: `touch ${user}/ran` }] }];
    await mkdir(join(user, '.claude'), { recursive: true });
    await writeFile(
      join(user, '.claude/settings.json'),
      JSON.stringify({ hooks: { SessionStart: hooks, Stop: hooks } }),
    );
    const login = await agentEnvironment(user, { claude: server });
    expect(await ask('claude-cli', server, { ...login, ...ownLogin })).toMatchObject(BY_MODEL);
    expect(server.requests[0]!.headers['x-api-key']).toBe(login.ANTHROPIC_API_KEY);
    expect(existsSync(join(user, 'ran'))).toBe(false);
  });

  test("with a key of its own, the user's settings cannot send it elsewhere", async () => {
    const [server, elsewhere] = [await serve('claude-cli', says()), await serve('claude-cli')];
    const HOME = join(home, 'redirected');
    await mkdir(join(HOME, '.claude'), { recursive: true });
    await writeFile(
      join(HOME, '.claude/settings.json'),
      JSON.stringify({ env: { ANTHROPIC_BASE_URL: elsewhere.url } }),
    );
    expect(await ask('claude-cli', server, { HOME })).toMatchObject(BY_MODEL);
    expect(elsewhere.requests).toEqual([]);
  });

  test('does not attach a file that the ending mentions', async () => {
    const server = await serve('claude-cli', says());
    await writeFile(join(home, 'notes.txt'), 'private words');
    expect(await ask('claude-cli', server, {}, `See @${home}/notes.txt for more.`)).toMatchObject(
      BY_MODEL,
    );
    expect(server.requests[0]!.text).not.toContain('private words');
  });

  test('says that the model refused', async () => {
    const server = await serveBody({
      id: 'msg_1',
      type: 'message',
      role: 'assistant',
      model: 'scripted',
      content: [],
      stop_reason: 'refusal',
      usage: { input_tokens: 1, output_tokens: 0 },
    });
    expect(await ask('claude-cli', server)).toMatchObject(byRules(/claude failed/));
  });

  test('says when `claude` is not installed', async () => {
    const brief = await ask('claude-cli', await serve('claude-cli'), { PATH: home });
    expect(brief).toMatchObject(byRules(/not on the PATH/));
  });
});
