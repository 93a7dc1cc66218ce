// Whether this machine can make a sandbox, and what to do if it cannot.
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import which from 'which';
import { capture } from '../processes/host.ts';
import { mountArguments } from './mounts.ts';

/** Its own users, processes and network; no privileges; no terminal; and it dies with the runner. */
export const ISOLATION = [
  '--unshare-all',
  '--unshare-user',
  '--die-with-parent',
  '--new-session',
  '--cap-drop',
  'ALL',
  '--proc',
  '/proc',
  '--dev',
  '/dev',
];

const PROBE_TIMEOUT_MS = 20_000;
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

export type SandboxSupport =
  { ok: true; bwrap: string } | { ok: false; problem: string; advice: string };

export interface Machine {
  platform: NodeJS.Platform;
  installed: boolean;
  inContainer: boolean;
  appArmorRestricts: boolean;
}

/** Finds out by making one. */
export async function probeSandbox(env: Env): Promise<SandboxSupport> {
  const found = await which('bwrap', { path: env.PATH ?? '', nothrow: true });
  let problem = process.platform === 'linux' ? 'bwrap is not on PATH' : 'it needs Linux';
  if (found && process.platform === 'linux') {
    const bwrap = resolve(found);
    const { ok, stderr } = await capture({
      argv: [bwrap, ...ISOLATION, ...mountArguments([]), '/bin/sh', '-c', ':'],
      env: {},
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    });
    if (ok) return { ok: true, bwrap };
    problem = stderr || 'bwrap failed, and gave no reason';
  }
  const advice = adviceFor({
    platform: process.platform,
    installed: found !== null,
    inContainer: ['/.dockerenv', '/run/.containerenv'].some((path) => existsSync(path)),
    appArmorRestricts:
      existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, 'utf8').trim() === '1',
  });
  return { ok: false, problem, advice };
}

export function adviceFor({
  platform,
  installed,
  inContainer,
  appArmorRestricts,
}: Machine): string {
  if (platform !== 'linux') {
    return 'On macOS, start a runner for sandboxed tasks in a Linux VM or in Docker.';
  }
  if (!installed) {
    return 'Install bubblewrap: `apt install bubblewrap`, `dnf install bubblewrap`, or from conda-forge.';
  }
  if (inContainer) {
    return "Docker's default seccomp profile forbids namespaces. Start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.";
  }
  if (appArmorRestricts) {
    return "Ubuntu's AppArmor keeps user namespaces from bwrap. Load a profile that grants it `userns` (docs/sandbox.md has one), or run `sysctl kernel.apparmor_restrict_unprivileged_userns=0`.";
  }
  return 'Allow user namespaces: `sysctl user.max_user_namespaces=15000`, and on older Debian `sysctl kernel.unprivileged_userns_clone=1`.';
}
