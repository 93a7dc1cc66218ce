// A cluster whose runners start the real agent CLIs, each against a scripted model.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { agentEnvironment } from './agent-clis.ts';
import type { TestService } from './cluster.ts';
import { startAnthropicModel } from './models/anthropic.ts';
import { startGeminiModel } from './models/gemini.ts';
import { startOpenAiModel } from './models/openai.ts';
import type { ScriptedModel } from './models/scripted-model.ts';
import type { Cli } from './models/scripts.ts';
import { useCluster } from './use-cluster.ts';

interface RunnerOptions {
  env?: Record<string, string | undefined>;
  /** Written into its HOME. */
  files?: Record<string, string>;
}

/** Each test starts its own runners. Afterwards they are gone, and so are its tasks and scripts. */
export function useRealAgents() {
  const cluster = useCluster({ runners: 0 });
  const models = {} as Record<Cli, ScriptedModel>;
  const runners: TestService[] = [];

  beforeAll(async () => {
    models.claude = await startAnthropicModel();
    models.codex = await startOpenAiModel();
    models.gemini = await startGeminiModel();
  });
  afterEach(async () => {
    const { data: tasks } = await cluster.client.listTasks({ state: 'queued' });
    await Promise.all(tasks.map(({ id }) => cluster.client.cancel(id)));
    await Promise.all(runners.splice(0).map((runner) => runner.end()));
    await cluster.client.deleteHolds();
    for (const model of Object.values(models)) model.reset();
  });
  afterAll(() => Promise.all(Object.values(models).map((model) => model.close())));

  /** A runner on a machine of its own: it shares no HOME and no folder with any other. */
  async function startRunner({ env, files = {} }: RunnerOptions = {}) {
    const home = await mkdtemp(join(cluster.dir, 'home-'));
    const agentEnv = await agentEnvironment(home, models);
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(home, name)), { recursive: true });
      await writeFile(join(home, name), content);
    }
    const runner = await cluster.startRunner({ ...agentEnv, ...env });
    runners.push(runner);
    return {
      ...runner,
      /** Kills it and wipes its disk. */
      async destroy() {
        await runner.end('SIGKILL');
        await rm(home, { recursive: true, force: true, maxRetries: 10 });
      },
    };
  }

  /** How often `text` stands in the model's latest request, which holds the whole conversation. */
  function timesTold(cli: Cli, text: string): number {
    const inJson = JSON.stringify(text).slice(1, -1);
    return JSON.stringify(models[cli].requests.at(-1)!.body).split(inJson).length - 1;
  }

  async function runsOf(id: string) {
    const { data } = await cluster.client.listRuns(id);
    return data.toSorted((a, b) => a.number - b.number);
  }

  return { cluster, models, startRunner, timesTold, runsOf };
}
