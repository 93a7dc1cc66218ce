// A record of each process of an `up`. Process ids are reused, so a record also holds the start
// time, and only a process that matches both is ever signalled.
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, UserError } from '@debrief/shared/util';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { readIfPresent, writePrivate } from '../home.ts';

const RECORD_NAME = /^(up|server)-(\d+)$/;
const STOP_GRACE_MS = 20_000;
const POLL_MS = 25;

export interface ProcessRecord {
  file: string;
  pid: number;
  birth: string | undefined;
}

type Role = 'up' | 'server';

export async function recordProcess(home: string, role: Role, pid: number): Promise<ProcessRecord> {
  const record = { file: join(folderOf(home), `${role}-${pid}`), pid, birth: await birthOf(pid) };
  await writePrivate(record.file, record.birth ?? '');
  return record;
}

/**
 * Makes this the only `up` on its home, and stops the servers that a killed one left running.
 * Returns the function that gives the home up again.
 */
export async function claimHome(home: string): Promise<() => Promise<void>> {
  await mkdir(folderOf(home), { recursive: true, mode: 0o700 });
  // Two that start together see each other and both step back, so each tries again.
  const own = await pRetry(() => announce(home), { retries: 3, minTimeout: 30, randomize: true });
  await Promise.all((await recordsOf(home, 'server')).map(stopProcess));
  return () => rm(own.file, { force: true });
}

async function announce(home: string): Promise<ProcessRecord> {
  const own = await recordProcess(home, 'up', process.pid);
  for (const other of await recordsOf(home, 'up')) {
    if (other.pid === own.pid) continue;
    const running = await isRunning(other);
    await rm(running ? own.file : other.file, { force: true });
    if (!running) continue;
    throw new UserError(
      `Debrief is already running on ${home}, as process ${other.pid}. ` +
        'Use that one, stop it, or set another DEBRIEF_HOME and DEBRIEF_PORT.',
    );
  }
  return own;
}

export async function stopProcess(record: ProcessRecord): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    if (!(await isRunning(record))) break;
    try {
      process.kill(record.pid, signal);
    } catch (error) {
      if (!hasCode(error, 'ESRCH')) throw error;
    }
    const deadline = performance.now() + STOP_GRACE_MS;
    while (performance.now() < deadline && (await isRunning(record))) await sleep(POLL_MS);
  }
  await rm(record.file, { force: true });
}

async function recordsOf(home: string, role: Role): Promise<ProcessRecord[]> {
  const records = [];
  for (const name of await readdir(folderOf(home))) {
    const [, recorded, pid] = RECORD_NAME.exec(name) ?? [];
    const file = join(folderOf(home), name);
    if (recorded === role)
      records.push({ file, pid: Number(pid), birth: await readIfPresent(file) });
  }
  return records;
}

async function isRunning({ pid, birth }: ProcessRecord): Promise<boolean> {
  return birth !== undefined && birth === (await birthOf(pid));
}

/** When a process began, or nothing if it has ended. Small Linux images have no `ps`. */
async function birthOf(pid: number): Promise<string | undefined> {
  if (process.platform !== 'linux') {
    const options = { reject: false, env: { LC_ALL: 'C', TZ: 'UTC' } };
    const { stdout } = await execa('ps', ['-o', 'stat=,lstart=', '-p', String(pid)], options);
    return /^\s*[^Z\s]\S*\s+(.+)/.exec(stdout)?.[1];
  }
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => undefined);
  if (stat === undefined) return undefined;
  // The fields after the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, startTicks] = [fields[0], fields[17], fields[19]];
  // A zombie's other threads can still hold its files open.
  if (state === 'Z' && Number(threads) <= 1) return undefined;
  const boot = (await readIfPresent('/proc/sys/kernel/random/boot_id')) ?? '';
  return `${boot.trim()} ${startTicks}`;
}

function folderOf(home: string): string {
  return join(home, 'processes');
}
