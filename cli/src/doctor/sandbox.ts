import { probeSandbox } from '@debrief/runner/sandbox/probe';
import type { Env } from '@debrief/shared/settings';
import type { Finding } from './finding.ts';

export async function checkSandbox(env: Env): Promise<Finding> {
  const support = await probeSandbox(env);
  if (support.ok)
    return { check: 'sandbox', level: 'ok', detail: `made one with ${support.bwrap}` };
  return {
    check: 'sandbox',
    level: env.DEBRIEF_SANDBOX === 'always' ? 'fail' : 'warn',
    detail: `this machine cannot make one, so it takes no sandboxed task: ${support.problem}`,
    fix: `${support.advice} Then restart the runner.`,
  };
}
