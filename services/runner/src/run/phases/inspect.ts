// What the changed paths say of the work: protected files, no change at all, and tests that are gone.
import {
  cutText,
  type Flag,
  namePaths,
  type SavedWorkspace,
  type TaskRecord,
} from '@debrief/shared/task';
import { Minimatch } from 'minimatch';
import { type Change, findOwnChanges } from '../../workspace/changes.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Findings } from '../findings.ts';

const MAX_PATHS = 50;
const PATH_BYTES = 300;
const GLOB_OPTIONS = { dot: true, noext: true, nonegate: true, nocomment: true };

const TEST_FILES = [
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e)\/.*(?<!\.md)$/i,
  /(?:^|[/._-])(?:tests?|spec)\.(?!md$|json$|ya?ml$|txt$)\w+$/,
  /(?:^|\/)test[_-][^/]*\.(?:py|rb|sh|[cm]?[jt]s|c|cc|cpp|R)$/,
  /(?:Tests?|Spec)\.(?:java|kt|scala|groovy|cs|swift|php|hs)$/,
];

export async function inspect(
  { repo, protect = [] }: TaskRecord,
  workspace: Workspace,
  saved: SavedWorkspace | undefined,
  signal: AbortSignal,
): Promise<Findings> {
  if (!saved || (!repo && protect.length === 0)) return {};
  const untouched = saved.files_changed === 0 && !saved.inherited_sha && !saved.theirs_sha;
  const changes = untouched ? [] : await findOwnChanges(workspace.open(signal), saved);
  const touched = changes.map(({ path }) => path).filter(protectedBy(protect));
  const flags = repo ? flagsOf(changes) : [];
  return {
    evidence: {
      ...(touched.length > 0 && { protected: touched.slice(0, MAX_PATHS).map(shorten) }),
      ...(flags.length > 0 && { flags }),
    },
  };
}

/** A glob that matches a folder protects all that is in it, so `test` and `test/` mean `test/**`. */
export function protectedBy(globs: string[]): (path: string) => boolean {
  const matchers = globs
    .map(
      (glob) =>
        `/${glob}/`
          .replace(/\/(?:\.\/)+/g, '/')
          .slice(1, -1)
          .replace(/\/$/, '') || '**',
    )
    .flatMap((glob) => [glob, `${glob}/**`])
    .map((glob) => new Minimatch(glob, GLOB_OPTIONS));
  return (path) => matchers.some((matcher) => matcher.match(path));
}

/** The summarizer drops `no_changes` if the task only asked a question. */
export function flagsOf(changes: Change[]): Flag[] {
  if (changes.length === 0) {
    return [{ code: 'no_changes', detail: 'A change was asked for, but no file has changed.' }];
  }
  const removed = changes
    .filter(
      ({ path, deleted, movedTo }) => deleted && isTest(path) && !(movedTo && isTest(movedTo)),
    )
    .map(({ path }) => shorten(path));
  if (removed.length === 0) return [];
  return [{ code: 'tests_removed', detail: `Test files were deleted: ${namePaths(removed)}.` }];
}

function isTest(path: string): boolean {
  return TEST_FILES.some((pattern) => pattern.test(path));
}

function shorten(path: string): string {
  return cutText(path, PATH_BYTES, '…');
}
