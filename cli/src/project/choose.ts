// Which project `run` sends its tasks to.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ApiError, type Client, type Project } from '@debrief/shared/client';
import { publicProject } from '@debrief/shared/project';
import { UserError } from '@debrief/shared/util';
import { gitIn } from '../git.ts';
import { note } from '../terminal.ts';
import { PROJECT_FILE, type ProjectFile, readProjectFile } from './file.ts';
import { findTop, isCheckoutOf } from './repository.ts';

/** The project that a checkout's debrief.yaml names. */
export interface OwnProject {
  name: string;
  top: string;
  file: ProjectFile;
}

export async function findOwnProject(): Promise<OwnProject | undefined> {
  const top = await findTop();
  if (!top || !existsSync(join(top, PROJECT_FILE))) return undefined;
  const file = await readProjectFile(relative('.', join(top, PROJECT_FILE)));
  return { name: file.name(), top, file };
}

/**
 * Anyone can commit a debrief.yaml, so it gives only a name. A stranger's repository that names
 * your project must not start that project's tasks either.
 */
export async function checkOwnProject(
  client: Client,
  { name, top, file }: OwnProject,
): Promise<void> {
  const stored = await client.getProject(name).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.problem.status === 404)) throw error;
    throw new UserError(
      `${PROJECT_FILE} names the project ${name}, which is not stored, or is not one of your token's. An admin stores it with \`debrief project set\`. --no-project runs without it.`,
    );
  });
  const url = stored.defaults?.repo?.url;
  if (url && !(await isCheckoutOf(top, url))) {
    throw new UserError(
      `${PROJECT_FILE} names the project ${name}, whose repository is ${url}. This is a checkout of another repository. Run it in a clone of that one, or pass --no-project.`,
    );
  }
  if (!isSame(file, stored)) {
    note(
      `Warning: ${PROJECT_FILE} differs from the stored project, which is what tasks use. \`debrief project set\` stores it.`,
    );
  }
  if (!url)
    note(
      `Warning: the project ${name} has no repository. Without --repo, a task starts in an empty folder.`,
    );
  else if (await hasOwnWork(top, url)) {
    note(`Warning: the agent starts from ${url}, without your uncommitted or unpushed changes.`);
  }
}

function isSame(file: ProjectFile, stored: Project): boolean {
  try {
    return isDeepStrictEqual(publicProject(file.project()), stored);
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

async function hasOwnWork(top: string, url: string): Promise<boolean> {
  const git = gitIn(top);
  const changes = await git.tryRun(
    '--no-optional-locks',
    'status',
    '--porcelain',
    '--',
    `:!${PROJECT_FILE}`,
  );
  const unpushed =
    url !== top && (await git.tryRun('rev-list', '-1', 'HEAD', '--not', '--remotes'));
  return Boolean(changes || unpushed);
}
