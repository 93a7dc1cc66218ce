import type { Env } from '@debrief/shared/settings';
import { checkGitVersion } from '@debrief/shared/task';
import { judgeOptionsFrom } from '@debrief/summarizer/settings';
import { explainFailure } from '../failure.ts';
import { paint, printable, printJson, type Style } from '../terminal.ts';
import { checkAgents } from './agents.ts';
import { type Finding, probe } from './finding.ts';
import { checkFleet } from './fleet.ts';
import { checkSandbox } from './sandbox.ts';
import { checkLive } from './live.ts';
import { checkMongo, checkRedis } from './servers.ts';

const STYLES: Record<Finding['level'], Style> = { ok: 'green', warn: 'yellow', fail: 'red' };
const LEVEL_WIDTH = 6;
const CHECK_WIDTH = 13;

/** A check that throws has failed, and its error says what to do. */
const CHECKS: Record<string, (env: Env) => Promise<Finding | Finding[]>> = {
  git: checkGit,
  mongodb: checkMongo,
  redis: checkRedis,
  agents: checkAgents,
  sandbox: checkSandbox,
  verdict: checkVerdict,
  api: checkFleet,
};

export async function doctor({ json, live }: { json?: boolean; live?: boolean }): Promise<void> {
  const results = Object.entries({ ...CHECKS, ...(live && { live: checkLive }) }).map(
    ([check, examine]) =>
      examine(process.env).catch(
        (error: unknown): Finding => ({ check, level: 'fail', detail: explainFailure(error) }),
      ),
  );
  const findings = (await Promise.all(results)).flat();
  if (json) printJson(findings);
  else console.log(findings.map(describe).join('\n'));
  if (findings.some(({ level }) => level === 'fail')) process.exitCode = 1;
}

async function checkGit(env: Env): Promise<Finding> {
  const version = await probe('git', ['--version'], env);
  const fix = version && checkGitVersion(version);
  if (version) return { check: 'git', level: fix ? 'fail' : 'ok', detail: version, fix };
  return {
    check: 'git',
    level: 'fail',
    detail: 'not on PATH',
    fix: 'Install git: runners keep all work with it.',
  };
}

async function checkVerdict(env: Env): Promise<Finding> {
  const detail = judgeOptionsFrom(env).model
    ? `${env.DEBRIEF_MODEL_PROVIDER} judges unclear endings (not called by this check)`
    : 'rules guess at unclear endings; DEBRIEF_MODEL_PROVIDER names a model for them';
  return { check: 'verdict', level: 'ok', detail };
}

function describe({ check, level, detail, fix }: Finding): string {
  const text = printable(fix ? `${detail}\n${fix}` : detail);
  const indented = text.replaceAll('\n', `\n${' '.repeat(LEVEL_WIDTH + CHECK_WIDTH)}`);
  return paint(STYLES[level], level.padEnd(LEVEL_WIDTH)) + check.padEnd(CHECK_WIDTH) + indented;
}
