// From a copy of the sources to a user's machine, through the real npm and the user's registry.
import { cp, mkdir, rm, utimes, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { agentEnvironment } from '../support/agent-clis.ts';
import { launchUp, pathWithServers, runProgram, scratchFolder, type Up } from '../support/cli.ts';
import { git } from '../support/git.ts';
import { startAnthropicModel } from '../support/models/anthropic.ts';
import { startOpenAiModel } from '../support/models/openai.ts';
import { cleanEnv, ROOT } from '../support/processes.ts';
import { finalMessage } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';

const INSTALL_MS = 900_000;
const NOT_SOURCES = new Set(['.git', '.env', 'node_modules', 'dist']);

const dir = await scratchFolder();
const origin = join(dir, 'origin');
const clone = join(dir, 'clone');
const ups: Up[] = [];
let npmEnv: Record<string, string | undefined>;

beforeAll(async () => {
  await cp(ROOT, origin, { recursive: true, filter: (path) => !NOT_SOURCES.has(basename(path)) });
  git(origin, 'init', '--quiet');
  git(origin, 'add', '--all');
  git(origin, 'commit', '--quiet', '--message', 'Sources');
  git(dir, 'clone', '--quiet', origin, clone);
  npmEnv = cleanEnv(dir, { PATH: await pathWithServers(), ...(await wayToRegistry()) });
});
afterAll(async () => {
  for (const up of ups) up.destroy();
  await rm(dir, { recursive: true, force: true, maxRetries: 10 });
});

/** Only what npm needs of the developer's environment. */
async function wayToRegistry() {
  const settings = Object.entries(process.env).filter(([name]) =>
    /^(npm_config_registry|(https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name),
  );
  for (const name of ['userconfig', 'cache']) {
    settings.push([`npm_config_${name}`, (await execa('npm', ['config', 'get', name])).stdout]);
  }
  return {
    ...Object.fromEntries(settings),
    npm_config_prefer_offline: 'true',
    npm_config_update_notifier: 'false',
  };
}

async function npm(cwd: string, ...args: string[]) {
  const result = await runProgram(['npm', ...args], { cwd, env: npmEnv });
  if (result.failed) throw new Error(`npm ${args.join(' ')} failed:\n${result.all}`);
  return result;
}

function startUp(argv: string[], cwd: string, env: Record<string, string | undefined>) {
  const up = launchUp(argv, { cwd, env: { ...env, DEBRIEF_PORT: '0' } });
  ups.push(up);
  return up;
}

/** Answers the demo by pasting its line into a shell that knows only the user's HOME. */
async function finishDemo(up: Up, home: string) {
  const [, line] = await up.waitForOutput(/another terminal:\n(.*)\n/, INSTALL_MS);
  await runProgram(['sh', '-c', line!], { cwd: '/', env: cleanEnv(home) });
  await up.waitForOutput(/Summary\n.*greeting/);
}

describe('a fresh clone', () => {
  test(
    'npm start installs, builds and runs the demo, and Ctrl-C leaves nothing',
    async () => {
      const up = startUp(['npm', 'start'], clone, npmEnv);
      await finishDemo(up, dir);
      await up.ctrlC();
      await until('every process to end', () => up.survivors().length === 0);
      expect(git(clone, 'status', '--porcelain')).toBe('');
    },
    INSTALL_MS,
  );

  test(
    'npm start passes arguments on, and redoes only what is stale',
    async () => {
      const start = async () => (await npm(clone, 'start', '--', '--help')).all;
      expect(await start()).toMatch(/^(?![\s\S]*(Installing|Building))[\s\S]*Usage: debrief up/);
      await utimes(join(clone, 'cli/src/main.ts'), new Date(), new Date());
      expect(await start()).toMatch(/^(?![\s\S]*Installing)[\s\S]*Building/);
    },
    INSTALL_MS,
  );
});

const INSTALLS = {
  async 'npm pack'(app: string) {
    const [{ filename }] = JSON.parse(
      (await npm(clone, 'pack', '--json', '--pack-destination', dir)).stdout,
    );
    await npm(app, 'install', join(dir, filename));
  },
  'a git URL': (app: string) => npm(app, 'install', `git+file://${origin}`),
};

describe.each(Object.entries(INSTALLS))('installed from %s', (name, install) => {
  const app = join(dir, name);
  const bin = join(app, 'node_modules/.bin/debrief');

  beforeAll(async () => {
    await mkdir(app);
    await writeFile(join(app, 'package.json'), '{"private": true, "type": "module"}');
    await install(app);
  }, INSTALL_MS);

  test('up serves the page, and the real agents ask through the hook and the MCP program', async () => {
    const question = { question: 'Which colour?', header: 'Colour', multiSelect: false };
    const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
    const ending = { match: 'Ultramarine', blocks: [{ text: finalMessage('Painted it.') }] };
    const claude = await startAnthropicModel([
      { blocks: [{ tool: 'AskUserQuestion', input: { questions: [{ ...question, options }] } }] },
      ending,
    ]);
    const codex = await startOpenAiModel([
      {
        blocks: [
          {
            tool: 'ask_question',
            namespace: 'mcp__debrief',
            input: { question: question.question },
          },
        ],
      },
      { blocks: [{ text: 'I have asked.' }] },
      ending,
    ]);
    const home = join(app, 'home');
    const env = await agentEnvironment(home, { claude, codex });
    const up = startUp([bin, 'up', '--demo'], app, {
      ...env,
      PATH: await pathWithServers(env.PATH),
    });
    const debrief = async (...args: string[]) => {
      const options = { cwd: app, env: cleanEnv(home) };
      return JSON.parse((await runProgram([bin, ...args, '--wait', '--json'], options)).stdout);
    };

    try {
      const { url } = await up.ready();
      await finishDemo(up, home);
      const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text())!;
      expect((await fetch(new URL(script!, url))).headers.get('content-type')).toContain(
        'javascript',
      );

      for (const agent of ['claude', 'codex']) {
        const asked = await debrief('run', 'Paint it', '--agent', agent);
        expect(asked.question).toMatchObject({ source: 'tool', content: 'Which colour?' });
        expect(await debrief('answer', asked.id, 'Ultramarine')).toMatchObject({
          status: 'done',
          summary: 'Painted it.',
        });
      }
      // Codex's stdout shows the call even if the program is missing; only the program replies so.
      expect(codex.requests[1]?.text).toContain('The question is recorded');
      expect((await up.ctrlC()).exitCode).toBe(0);
    } finally {
      await Promise.all([claude.close(), codex.close()]);
    }
  });

  test('the client can be imported, and its types catch a mistake', async () => {
    const source = `import { ApiError, createClient, type Status } from 'debrief-agents/client';
const client = createClient({ url: 'http://127.0.0.1:7420' });
export const status: Status = (await client.createTask({ instructions: 'Work' })).status;
export const code = (error: unknown): string | false => error instanceof ApiError && error.problem.code;
await client.createTask({ instructions: 'Work', priority: 'urgent' });`;
    await writeFile(join(app, 'use.ts'), source);
    const tsc = [
      join(ROOT, 'node_modules/.bin/tsc'),
      '--strict',
      '--noEmit',
      '--module',
      'nodenext',
      'use.ts',
    ];
    const options = { cwd: app, env: cleanEnv(app) };
    expect((await runProgram(tsc, options)).stdout).toMatch(/^use\.ts\(5,.*urgent.*\n$/);

    const script = "console.log(typeof (await import('debrief-agents/client')).createClient)";
    const imported = await runProgram(
      [process.execPath, '--input-type', 'module', '--eval', script],
      options,
    );
    expect(imported.stdout).toBe('function\n');
  });
});
