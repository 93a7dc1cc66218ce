// The commits that Debrief itself puts on a task's branch.
import { firstLine } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { writeBundle } from '../checkpoint/export.ts';
import { split } from './git.ts';
import type { Remote } from './remote.ts';
import type { Workspace } from './workspace.ts';

/** A key that wants a passphrase or a touch would otherwise hold the run until its timeout. */
const SIGNING_MS = 30_000;

/** GIT_CONFIG_COUNT=0 drops Debrief's own settings, whose `core.hooksPath` would hide the user's. */
const LIST_HOOKS = `hooks=$(GIT_CONFIG_COUNT=0 git config --type=path core.hooksPath)
for hook in pre-commit prepare-commit-msg commit-msg; do
  [ ! -x "\${hooks:-$GIT_DIR/hooks}/$hook" ] || echo $hook
done`;

interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
}

/**
 * Makes a commit on no branch, under the runner's git identity, and signed if that user's git signs.
 * The notes say so if it could not be signed, or if a commit hook was passed over.
 */
export async function createCommit(
  workspace: Workspace,
  { tree, parents, message }: NewCommit,
  signal: AbortSignal,
): Promise<string> {
  const repo = workspace.open(signal);
  const args = [...parents.flatMap((parent) => ['-p', parent]), '-m', message, tree];
  const unsigned = await repo.git(['commit-tree', '--no-gpg-sign', ...args]);
  for (const hook of split(await repo.shell(LIST_HOOKS))) {
    workspace.note(`Debrief made a commit without running the ${hook} hook.`);
  }

  const { remote } = workspace;
  if (!remote || !(await remote.signs(signal))) return unsigned;
  try {
    const input = `${await sign(workspace, remote, unsigned, args, signal)}\n`;
    return await repo.git(['hash-object', '-t', 'commit', '-w', '--stdin'], { input });
  } catch (error) {
    signal.throwIfAborted();
    workspace.note(
      `Debrief could not sign its commit, and made it unsigned: ${firstLine(messageOf(error), 500)}`,
    );
    return unsigned;
  }
}

/** Only the host has the key, so the commit is made again there. Returns its text. */
async function sign(
  workspace: Workspace,
  remote: Remote,
  unsigned: string,
  args: string[],
  signal: AbortSignal,
): Promise<string> {
  const bundle = await writeBundle(workspace, { base: workspace.baseSha, head: unsigned }, signal);
  const folder = workspace.hostPath('stage.git');
  const stage = await remote.stage(folder, bundle, signal);
  const signed = await remote.git.run(folder, ['commit-tree', '--gpg-sign', ...args], {
    signal: AbortSignal.any([signal, AbortSignal.timeout(SIGNING_MS)]),
    env: { GIT_DIR: folder },
  });
  return stage.git(['cat-file', 'commit', signed]);
}
