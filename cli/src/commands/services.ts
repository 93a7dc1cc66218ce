import type { Service } from '@debrief/shared/service';
import type { Env } from '@debrief/shared/settings';
import type { Command } from 'commander';
import { serve } from '../serve.ts';
import { lazy } from './common.ts';

interface ServiceCommand {
  summary: string;
  load: () => Promise<{ start: (env: Env, options: { paused?: boolean }) => Promise<Service> }>;
}

const SERVICES: Record<string, ServiceCommand> = {
  api: {
    summary: 'serve the HTTP API and the web page',
    load: () => import('@debrief/api/start'),
  },
  runner: {
    summary: 'run agents on this machine',
    load: () => import('@debrief/runner/start'),
  },
  summarizer: {
    summary: 'read ended runs, and reach their verdicts',
    load: () => import('@debrief/summarizer/start'),
  },
};

const PAUSED_FLAG = [
  '--paused',
  'pause the fleet before anything can start, as after a restore',
] as const;

const UP_HELP = `
It starts its own mongod and redis-server, with data under DEBRIEF_HOME
(~/.debrief), unless MONGODB_URL and REDIS_URL are set. Ctrl-C stops everything.`;

const SERVICE_HELP = `
Run any number of each service. They need MONGODB_URL and REDIS_URL, and the API
also DEBRIEF_TOKEN.`;

export function addServiceCommands(program: Command): void {
  program
    .command('up')
    .description('run all of Debrief on this machine')
    .option('--demo', 'queue a scripted task, if there are no tasks yet')
    .option(...PAUSED_FLAG)
    .addHelpText('after', UP_HELP)
    .action(lazy(() => import('../up/up.ts'), 'up'));

  for (const [name, { summary, load }] of Object.entries(SERVICES)) {
    const command = program
      .command(name)
      .description(summary)
      .addHelpText('after', SERVICE_HELP)
      .action((options: { paused?: boolean }) =>
        // A copy, since `process.env` is slow to list, and a runner lists it for every run.
        serve(async () => (await load()).start({ ...process.env }, options)),
      );
    if (name === 'api') command.option(...PAUSED_FLAG);
  }

  program
    .command('doctor')
    .description('check what is installed and logged in')
    .option('--live', 'also run one tiny real task on each agent CLI, which costs some cents')
    .option('--json', 'print one JSON array')
    .addHelpText('after', '\nWithout --live it calls no model. It exits 1 if a check fails.')
    .action(lazy(() => import('../doctor/doctor.ts'), 'doctor'));
}
