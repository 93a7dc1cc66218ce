import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MARK_VARIABLE } from '../../processes/mark.ts';
import type { Repository } from '../../workspace/repository.ts';
import { type BeforeSetup, settleSetup } from '../../workspace/settle-setup.ts';
import { writeTree } from '../../workspace/tree.ts';
import { readHead } from '../../workspace/work.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Commands } from '../commands.ts';
import { Halt, quote } from '../halt.ts';

/**
 * Some servers, such as Redis, overwrite their environment and so lose the mark. This leaves a
 * marked `sleep` in the command's process group, and they are found as members of that group.
 * The mark is also an argument, since macOS does not show the environment of its own programs.
 */
const WITH_MARKED_SLEEP = `(/bin/sh -c 'sleep 2000000; :' "${MARK_VARIABLE}=$${MARK_VARIABLE}" > /dev/null 2>&1 &); exec /bin/sh -c "$0"`;

const SETUP_PUT_OFF =
  'The setup command failed, probably because of the conflict, so dependencies may be missing. Debrief runs it again once you have resolved that.';

/** Runs the task's `setup`. What it starts in the background lasts until the run ends. */
export async function setUp(commands: Commands, command: string | undefined): Promise<void> {
  if (!command) return;
  const { code, output, halted } = await commands.run({
    phase: 'setup',
    argv: ['/bin/sh', '-c', WITH_MARKED_SLEEP, command],
    env: commands.environment(),
    keepChildren: true,
  });
  if (halted) throw halted;
  if (code === 0) return;
  const error = `The setup command exited with code ${code}. Retry with a corrected setup, or mend the runner and retry.${quote(output)}`;
  throw new Halt('failed', 'setup', error);
}

/**
 * The same, before work that will be committed: what the command makes is kept out of that work.
 * It may fail while there is a conflict, as `npm ci` does on markers in package.json, since the agent
 * must still get to resolve that. It then has to run again before the check.
 */
export async function setUpForWork(
  commands: Commands,
  command: string | undefined,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<{ putOff: boolean }> {
  const repos = command && workspace.remote ? await record(workspace, workspace.open(signal)) : [];
  const conflicted = Boolean(repos[0]?.files.unmerged.length || workspace.memory.marked.length);
  let putOff = false;
  try {
    await setUp(commands, command);
  } catch (error) {
    putOff = conflicted && error instanceof Halt && error.ending.reason === 'setup';
    if (!putOff) throw error;
    workspace.news.push(SETUP_PUT_OFF);
  }
  for (const before of repos) {
    const { path } = before.repo;
    // The command may have removed a submodule.
    if (existsSync(join(path, '.git')))
      workspace.setupChanges.set(path, await settleSetup(workspace, before));
  }
  return { putOff };
}

/** A repository and each submodule in it, where a build leaves its output too. */
async function record(workspace: Workspace, repo: Repository): Promise<BeforeSetup[]> {
  const [files, head] = await Promise.all([writeTree(workspace, repo), readHead(repo)]);
  const found = [{ repo, head, files }];
  for (const path of files.submodules.keys())
    found.push(...(await record(workspace, await repo.nested(path))));
  return found;
}
