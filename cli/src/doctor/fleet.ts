import type { Env } from '@debrief/shared/settings';
import type { Hold, PauseState, Runner, Summarizers } from '@debrief/shared/client';
import { problemSchema } from '@debrief/shared/task';
import { connect, NotRunningError } from '../client/connect.ts';
import type { Finding } from './finding.ts';

export async function checkFleet(env: Env): Promise<Finding[]> {
  try {
    const { client, url } = await connect(env);
    const { role } = await client.getSession();
    if (role !== 'admin') {
      const detail = `${url} accepts the token. It is a ${role}'s, so the fleet is not checked`;
      return [{ check: 'api', level: 'ok', detail }];
    }
    const [runners, summarizers, pause, holds] = await Promise.all([
      client.listRunners(),
      client.listSummarizers(),
      client.getPause(),
      client.listHolds(),
    ]);
    return [
      { check: 'api', level: 'ok', detail: `${url} accepts the token` },
      ...(await checkReadiness(url)),
      describeRunners(runners.data),
      ...runners.data.flatMap(describeProblem),
      describeSummarizers(summarizers),
      ...describePause(pause),
      ...holds.data.map(describeHold),
    ];
  } catch (error) {
    if (!(error instanceof NotRunningError) || env.DEBRIEF_URL) throw error;
    return [{ check: 'api', level: 'warn', detail: 'not running', fix: 'Run `debrief up`.' }];
  }
}

/** Under `up`, or on another machine, only the API knows the state of its Redis. */
async function checkReadiness(url: string): Promise<Finding[]> {
  const reply = await fetch(`${url.replace(/\/$/, '')}/readyz`);
  const problem = problemSchema.safeParse(await reply.json().catch(() => undefined)).data;
  return problem ? [{ check: 'queues', level: 'fail', detail: problem.detail }] : [];
}

function describeRunners(runners: Runner[]): Finding {
  const check = 'runners';
  if (runners.length === 0) {
    return { check, level: 'fail', detail: 'none is running', fix: 'Run `debrief runner`.' };
  }
  if (runners.every(({ draining }) => draining)) {
    const fix = 'Run `debrief runners resume NAME`, or start another.';
    return { check, level: 'warn', detail: 'every one is draining', fix };
  }
  const agents = new Set(runners.flatMap((runner) => runner.agents));
  // A runner that was started before bubblewrap was installed has no sandbox, even if `doctor` has
  // just made one.
  const sandboxes = runners.some(({ sandbox }) => sandbox)
    ? ''
    : '. None could make a sandbox when it started';
  return {
    check,
    level: 'ok',
    detail: `${runners.length} running, with ${[...agents].join(', ')}${sandboxes}`,
  };
}

function describeProblem({ name, problem }: Runner): Finding[] {
  if (!problem) return [];
  return [{ check: 'runners', level: 'fail', detail: `${name} has stood down. ${problem}` }];
}

function describeSummarizers({ data, backlog }: Summarizers): Finding {
  const check = 'summarizers';
  const waiting = `${backlog} task(s) wait for a verdict`;
  if (data.length > 0) return { check, level: 'ok', detail: `${data.length} running; ${waiting}` };
  const fix = 'Run `debrief summarizer`.';
  return { check, level: 'fail', detail: `none is running; ${waiting}`, fix };
}

function describePause({ paused, by, at, reason }: PauseState): Finding[] {
  const detail = `${by} paused the fleet at ${at}${reason ? `: ${reason}` : ''}`;
  return paused ? [{ check: 'pause', level: 'warn', detail, fix: 'Run `debrief resume`.' }] : [];
}

function describeHold({ agent, model, account, until, error }: Hold): Finding {
  return {
    check: 'holds',
    level: 'warn',
    detail: `${model ? `${agent}'s model ${model}` : agent} is held on account ${account} until ${until}: ${error}`,
    fix: 'Mend the cause. The hold lifts by itself, or at once on the Runners page.',
  };
}
