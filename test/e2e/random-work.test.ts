// Random work, a question, and a second run on a runner with an empty disk. That run sees the same
// files and history, or the task says `unsaved` and names the paths. DEBRIEF_TEST_SEED picks the work.
import { expect, test } from '@jest/globals';
import { type Random, seededRandom } from '../faults/random.ts';
import { logOf } from '../support/artifacts.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import { addSubmodule, LFS_RULE, tasksOn, unsavedIn } from '../support/repositories.ts';
import { ask, byRun, finish } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const SEED = process.env.DEBRIEF_TEST_SEED ?? 'repositories';
const cluster = useCluster({ runners: 0 });
const { run, answer } = tasksOn(cluster);

/** As bash reads them. */
const NAMES = [
  'a.txt',
  'b.txt',
  'src/c.txt',
  "'two words'",
  "$'new\\nline'",
  "$'not-utf8-\\xff'",
  './-dash',
  "'日本語*'",
  `'"quoted"'`,
  'logo.png',
  "'src/big one.png'",
];
const COMMIT = 'git add -A; git commit -qm Work';
const STEPS: ((name: string, other: string) => string)[] = [
  (name) => `echo $RANDOM > ${name}`,
  (name) => `echo $RANDOM >> ${name}`,
  (name) => `rm -f ${name}`,
  (name, other) => `mv ${name} ${other}`,
  (name) => `echo run > ${name}; chmod +x ${name}`,
  (name) => `ln -sfn nowhere ${name}`,
  (name) => `rm -rf ${name}; mkdir ${name}; echo inner > ${name}/inner`,
  () => 'echo $RANDOM > new.png',
  () => 'echo $RANDOM >> lib/lib.txt',
  () => '(cd lib; echo $RANDOM > more; git add -A; git commit -qm More)',
  () => COMMIT,
  (name) => `git add -A ${name}`,
  () => 'rm -rf logo.png',
];
const CONFLICT = `echo Ours > README.md; ${COMMIT}`;
const ENDINGS = [
  { script: 'true' },
  { script: `${CONFLICT}; git merge origin/main` },
  { script: `${CONFLICT}; echo next > next; ${COMMIT}; git rebase origin/main` },
  { script: `${CONFLICT}; git cherry-pick origin/main` },
  { script: 'truncate -s 300M huge', lost: 'huge' },
];

/** Every file's kind, mode and content; the history; and any merge or rebase that is open. */
const SHOW = String.raw`export LC_ALL=C
find . -name .git -prune -o ! -type d ! -name huge -printf '%y %m %p %l\n' | sort | cat -v
find . -name .git -prune -o -type f ! -name huge -exec sha1sum {} + | sort | cat -v
for r in . lib; do git -C $r log --format='%H %s'; git -C $r ls-files --unmerged; done
git symbolic-ref -q HEAD; git for-each-ref refs/heads/debrief
cat .git/MERGE_HEAD .git/CHERRY_PICK_HEAD .git/rebase-merge/git-rebase-todo; echo shown`;

function randomWork({ below }: Random): string {
  const name = () => NAMES[below(NAMES.length)]!;
  const steps = Array.from({ length: 25 }, () => STEPS[below(STEPS.length)]!(name(), name()));
  return `RANDOM=${below(2 ** 15)}\n${steps.join('\n')}`;
}

test(`random work survives a move to an empty runner (seed ${SEED})`, async () => {
  const url = createRepo(cluster.dir, {
    ...LFS_RULE,
    'README.md': 'Hello\n',
    'a.txt': 'a\n',
    'src/c.txt': 'c\n',
    'logo.png': 'pixels\n',
  });
  addSubmodule(cluster.dir, url);
  const ref = git(url, 'rev-parse', 'HEAD');
  commitFiles(url, { 'README.md': 'Theirs\n' });

  const first = await cluster.startRunner();
  const asked = await Promise.all(
    ENDINGS.map(({ script }, i) => {
      const work = `{ ${randomWork(seededRandom(`${SEED}/${i}`))}\n${script}; } >&2`;
      return run({ url, ref }, byRun(`${work}; ${SHOW}; ${ask('Go on?')}`, `${SHOW}; ${finish()}`));
    }),
  );
  await first.end();
  await cluster.startRunner();

  for (const [i, task] of (await Promise.all(asked.map(answer))).entries()) {
    const [before, after] = await Promise.all(
      [1, 2].map(
        async (number) => (await logOf(cluster, task.id, { run: number })).split('shown\n')[0],
      ),
    );
    expect(before).toContain('./lib/lib.txt');
    expect(after).toBe(before);
    const { lost } = ENDINGS[i]!;
    expect(unsavedIn(asked[i]!)).toEqual(lost && [lost]);
    if (lost) expect([task.state_reason, unsavedIn(task)?.[0]]).toEqual(['unsaved', lost]);
  }
});
