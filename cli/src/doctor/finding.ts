import type { Env } from '@debrief/shared/settings';
import { execa } from 'execa';

const PROBE_MS = 30_000;

export interface Finding {
  check: string;
  /** `warn`: something is missing that you may not need. `fail`: something that is set up is broken. */
  level: 'ok' | 'warn' | 'fail';
  detail: string;
  fix?: string;
}

/** What a program prints, or nothing if it fails. */
export async function probe(
  program: string,
  args: string[],
  env: Env,
): Promise<string | undefined> {
  const { failed, stdout } = await execa(program, args, {
    env,
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
    timeout: PROBE_MS,
  });
  return failed ? undefined : stdout.trim();
}
