import type { Env, Service } from '@debrief/shared/boot';
import type { Command } from 'commander';
import { serve } from '../serve.ts';

interface ServiceCommand {
  summary: string;
  load: () => Promise<{ start: (env: Env) => Promise<Service> }>;
}

/** Each entry reads `api: { summary: '…', load: () => import('@debrief/api/start') }`. */
const SERVICES: Record<string, ServiceCommand> = {
  runner: {
    summary: 'Start a runner, which executes agents',
    load: () => import('@debrief/runner/start'),
  },

  api: {
    summary: 'Run an API: serves HTTP and the web page, and sweeps up after faults',
    load: () => import('@debrief/api/start'),
  },
  summarizer: {
    summary: 'Run a summarizer: reads ended runs, and reaches their verdicts',
    load: () => import('@debrief/summarizer/start'),
  },
};

export function addServiceCommands(program: Command): void {
  for (const [name, { summary, load }] of Object.entries(SERVICES)) {
    program
      .command(name)
      .description(summary)
      .action(() => serve(async () => (await load()).start(process.env)));
  }
}
