// Runs the built command line as a user would: in a pipe, on a terminal, or as a long-lived `up`.
import { readFileSync } from 'node:fs';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findServer } from '@debrief/cli/servers/find';
import { createClient } from '@debrief/shared/client';
import { execa, execaSync, type Options } from 'execa';
import { type Cluster, TOKEN } from './cluster.ts';
import {
  cleanEnv,
  DEBRIEF,
  isAlive,
  isStillThere,
  sight,
  signalIfStillThere,
} from './processes.ts';
import { until } from './wait.ts';

type Env = Record<string, string | undefined>;
type RunOptions = { env?: Env; cwd?: string; input?: string | Uint8Array };

export function runProgram(
  [program = '', ...args]: string[],
  options: RunOptions & Pick<Options, 'detached'>,
) {
  const fixed = { extendEnv: false, reject: false, stripFinalNewline: false, all: true } as const;
  return execa(program, args, { input: '', ...options, ...fixed });
}

/** The command line, pointed at a cluster. */
export function cliOf(cluster: Cluster) {
  const settle = ({ env, ...rest }: RunOptions = {}) => ({
    cwd: cluster.dir,
    env: cleanEnv(cluster.dir, { DEBRIEF_URL: cluster.url, DEBRIEF_TOKEN: TOKEN, ...env }),
    ...rest,
  });
  const debrief = (args: string[], options?: RunOptions) =>
    runProgram([process.execPath, DEBRIEF, ...args], settle(options));
  return {
    debrief,
    /** The one JSON value that a command prints, which must succeed. */
    json: async (args: string[], options?: RunOptions) => {
      const { stdout, stderr, exitCode } = await debrief([...args, '--json'], options);
      if (exitCode !== 0) throw new Error(`debrief ${args[0]} exited with ${exitCode}: ${stderr}`);
      return JSON.parse(stdout);
    },
    /** What reaches a real terminal. */
    onTerminal: async (args: string[], env: Env = {}) => {
      const argv = [process.execPath, DEBRIEF, ...args];
      const script =
        process.platform === 'linux'
          ? ['script', '-qec', argv.map((word) => `'${word}'`).join(' '), '/dev/null']
          : ['script', '-q', '/dev/null', ...argv];
      const { stdout } = await runProgram(script, settle({ env: { TERM: 'xterm', ...env } }));
      return stdout.replaceAll('\r\n', '\n');
    },
  };
}

export async function scratchFolder(): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), 'debrief-test-')));
}

/** A PATH on which `up` finds both servers, after the folders of `path`. */
export async function pathWithServers(path = cleanEnv('').PATH): Promise<string> {
  const servers = [
    await findServer('mongod', process.env),
    await findServer('redis-server', process.env),
  ];
  return [path, ...servers.map((server) => dirname(server))].join(':');
}

/** Starts a command that runs `up`, in a process group of its own, as a shell would. */
export function launchUp(argv: string[], options: RunOptions) {
  const child = runProgram(argv, { ...options, detached: true });
  const pid = child.pid!;
  let output = '';
  child.all.on('data', (chunk) => {
    output += String(chunk);
  });
  const leader = sight(pid);
  const seen = new Map([[pid, leader]]);

  async function waitForOutput(pattern: RegExp, timeoutMs?: number) {
    await until(
      `output matching ${pattern}`,
      () => pattern.test(output) || !isAlive(pid),
      timeoutMs,
    );
    const match = pattern.exec(output);
    if (!match) throw new Error(`It exited early:\n${output}`);
    return match;
  }
  /** Every process under it, with its command line. */
  function processes() {
    const rows = execaSync('ps', ['-A', '-o', 'pid=,ppid=,args=']).stdout.split('\n');
    const all = rows.map((row) => /(\d+) +(\d+) (.*)/.exec(row)!);
    const under = (parent: number): { pid: number; args: string }[] =>
      all
        .filter((row) => Number(row[2]) === parent)
        .flatMap((row) => [{ pid: Number(row[1]), args: row[3]! }, ...under(Number(row[1]))]);
    const found = isStillThere(leader) ? under(pid) : [];
    for (const each of found) seen.set(each.pid, sight(each.pid));
    return found;
  }

  return {
    pid,
    child,
    processes,
    waitForOutput,
    output: () => output,
    /** Waits for the sign-in link. */
    async ready() {
      const [, url = '', token = ''] = await waitForOutput(/(http:\S+)\/#token=(\S+)\n/);
      processes();
      return { url, token, client: createClient({ url, token }) };
    },
    /** Signals its whole group, as a terminal does, and waits for its exit. */
    async ctrlC() {
      processes();
      signalIfStillThere(leader, 'SIGINT', { group: true });
      return await child;
    },
    /** Those of its processes, past or present, that are still alive. */
    survivors: () => [...seen.values()].filter(isStillThere).map((each) => each.pid),
    destroy() {
      processes();
      for (const each of seen.values()) signalIfStillThere(each, 'SIGKILL');
    },
  };
}

export type Up = ReturnType<typeof launchUp>;

/** The fenced blocks under one heading of a page, and the file name that each is titled with. */
export function blocksUnder(page: string, heading: string) {
  const section = readFileSync(page, 'utf8')
    .split(/^## /m)
    .find((text) => text.startsWith(heading));
  const blocks = [...section!.matchAll(/^```(\w+)(?: title="(.+)")?\n([\s\S]*?)^```$/gm)];
  return blocks.map(([, language, file, text]) => ({ language, file, text: text! }));
}
