import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Verify } from '@debrief/shared/task';
import { MARK_VARIABLE } from '../../processes/mark.ts';
import type { Repository } from '../../workspace/repository.ts';
import { type BeforeSetup, settleSetup } from '../../workspace/settle-setup.ts';
import { writeTree } from '../../workspace/tree.ts';
import { readHead } from '../../workspace/work.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Commands } from '../commands.ts';
import type { Findings } from '../findings.ts';
import { Halt, quote } from '../halt.ts';

/**
 * Some servers, such as Redis, overwrite their environment and so lose the mark. This leaves a
 * marked `sleep` in the command's process group, and they are found as members of that group.
 * The mark is also an argument, since macOS does not show the environment of its own programs.
 */
const WITH_MARKED_SLEEP = `(/bin/sh -c 'sleep 2000000; :' "${MARK_VARIABLE}=$${MARK_VARIABLE}" > /dev/null 2>&1 &); exec /bin/sh -c "$0"`;

const SETUP_PUT_OFF =
  'The setup command failed, probably because of what was merged, so dependencies may be missing. Debrief runs it again once you have mended that.';

/** Runs the task's `setup`. What it starts in the background lasts until the run ends. */
export async function setUp(commands: Commands, command: string | undefined): Promise<void> {
  const failure = await trySetUp(commands, command);
  if (failure) throw haltFor(failure);
}

/** Returns nothing if it passes. */
async function trySetUp(
  commands: Commands,
  command: string | undefined,
): Promise<Verify | undefined> {
  if (!command) return undefined;
  const { code, output, halted } = await commands.run({
    phase: 'setup',
    argv: ['/bin/sh', '-c', WITH_MARKED_SLEEP, command],
    env: commands.environment(),
    keepChildren: true,
  });
  if (halted) throw halted;
  return code === 0 ? undefined : { command, exit_code: code, output };
}

function haltFor({ exit_code, output }: Verify): Halt {
  const error = `The setup command exited with code ${exit_code}. Retry with a corrected setup, or mend the runner and retry.${quote(output)}`;
  return new Halt('failed', 'setup', error);
}

/**
 * The same, on the work combined with its target. A failure is the agent's to mend only if the target
 * alone passes. If that fails too, as when a registry is down, no run of the agent would help.
 */
export async function setUpForMerge(
  commands: Commands,
  command: string | undefined,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Findings> {
  const failure = await trySetUp(commands, command);
  if (!failure) return {};
  async function passesOn(commit: string): Promise<boolean> {
    await commands.endLeftovers();
    await workspace.git(['reset', '--quiet', '--hard', commit], { signal });
    await workspace.git(['clean', '--quiet', '-ffdx'], { signal });
    return (await trySetUp(commands, command)) === undefined;
  }
  const target = workspace.target?.sha;
  if (!target || !(await passesOn(target))) throw haltFor(failure);
  return { merge: { outcome: 'check_failed', setup: failure } };
}

/**
 * The same, before work that will be committed: what the command makes is kept out of that work.
 * It may fail on a merge, as `npm ci` does on markers in package.json, since the agent must still get
 * to mend that. It then has to run again before the check.
 */
export async function setUpForWork(
  commands: Commands,
  { command, mending }: { command: string | undefined; mending: boolean },
  workspace: Workspace,
  signal: AbortSignal,
): Promise<{ putOff: boolean }> {
  const repos = command && workspace.remote ? await record(workspace, workspace.open(signal)) : [];
  const { memory } = workspace;
  const conflicted = Boolean(repos[0]?.files.unmerged.length || memory.marked.length);
  const failure = await trySetUp(commands, command);
  if (failure && !conflicted && !mending && !memory.setupPutOff) throw haltFor(failure);
  if (failure) workspace.news.push(SETUP_PUT_OFF);
  memory.setupPutOff = failure && true;
  for (const before of repos) {
    const { path } = before.repo;
    // The command may have removed a submodule.
    if (existsSync(join(path, '.git')))
      workspace.setupChanges.set(path, await settleSetup(workspace, before));
  }
  return { putOff: failure !== undefined };
}

/** A repository and each submodule in it, where a build leaves its output too. */
async function record(workspace: Workspace, repo: Repository): Promise<BeforeSetup[]> {
  const [files, head] = await Promise.all([writeTree(workspace, repo), readHead(repo)]);
  const found = [{ repo, head, files }];
  for (const path of files.submodules.keys())
    found.push(...(await record(workspace, await repo.nested(path))));
  return found;
}
