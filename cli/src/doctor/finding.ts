import type { Env } from '@debrief/shared/settings';
import { UserError } from '@debrief/shared/util';
import { execa } from 'execa';

/** Generous, since Gemini takes half a minute to print its version on a busy machine. */
const PROBE_SECONDS = 120;

/** A program that is slow to answer may be sound, so this is not the same as a failure. */
export class ProbeTimeout extends UserError {}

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
  const { failed, timedOut, stdout } = await execa(program, args, {
    env,
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
    timeout: PROBE_SECONDS * 1000,
  });
  if (timedOut) {
    const command = [program, ...args].join(' ');
    throw new ProbeTimeout(`\`${command}\` gave no answer in ${PROBE_SECONDS} s`);
  }
  return failed ? undefined : stdout.trim();
}
