// `doctor --live`: the only check that calls a model, and so the only one that costs money.
import { loadAgents } from '@debrief/runner/agents/registry';
import {
  TRIAL_BUDGET_USD,
  type Trial,
  TURN_LIMIT_SECONDS,
  tryAgent,
} from '@debrief/runner/agents/trial';
import type { Env } from '@debrief/shared/settings';
import { messageOf } from '@debrief/shared/util';
import { note } from '../terminal.ts';
import type { Finding } from './finding.ts';

const CLIS = ['claude', 'codex', 'gemini', 'opencode'];

const STEPS = {
  asked: 'asked',
  resumed: 'resumed',
  outcome: 'wrote its Outcome line',
  summary: 'wrote its summary',
} as const;

export async function checkLive(env: Env): Promise<Finding[]> {
  const offered = await loadAgents({ path: env.PATH, agentsFile: undefined });
  const adapters = offered.filter(({ type }) => CLIS.includes(type));
  if (adapters.length === 0) {
    return [
      {
        check: 'live',
        level: 'warn',
        detail: `none of ${CLIS.join(', ')} is on PATH, so nothing was run`,
      },
    ];
  }
  note(
    `Running one tiny task on ${adapters.map(({ type }) => type).join(', ')}, with your own login. It may cost some cents for each: two turns, of ${TURN_LIMIT_SECONDS} s at most. Claude stops at $${TRIAL_BUDGET_USD}; the others take no limit. Ctrl-C stops it.`,
  );
  return Promise.all(
    adapters.map((adapter) =>
      tryAgent(adapter, env).then(
        (trial) => describeTrial(adapter.type, trial),
        (error: unknown): Finding => ({
          check: 'live',
          level: 'fail',
          detail: `${adapter.type}: ${messageOf(error)}`,
        }),
      ),
    ),
  );
}

function describeTrial(agent: string, { error, ...trial }: Trial): Finding {
  const steps = Object.entries(STEPS).map(([step, words]) => ({
    words,
    passed: trial[step as keyof typeof STEPS],
  }));
  const results = steps.map(({ words, passed }) => `${words}: ${passed ? 'yes' : 'no'}`).join(', ');
  const cost = trial.cost_usd ? `, for $${trial.cost_usd.toFixed(4)}` : '';
  const finding = { check: 'live', detail: `${agent} ${results}${cost}`, agent, ...trial };
  if (steps.every(({ passed }) => passed) && !error) return { ...finding, level: 'ok' };
  const fix =
    error ??
    `Try another model or a newer ${agent}. Until then, its tasks may wait on you needlessly.`;
  return { ...finding, level: 'fail', fix };
}
