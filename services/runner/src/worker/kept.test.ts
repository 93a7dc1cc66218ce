import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createLogger } from '@debrief/shared/service';
import type { Status } from '@debrief/shared/task';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { type KeptLimits, KeptWorkspaces } from './kept.ts';

const KB = 1024;
const log = createLogger('runner', 'silent');
let dir: string;
beforeEach(() => void (dir = realpathSync(mkdtempSync(join(tmpdir(), 'debrief-kept-')))));
afterEach(() => rmSync(dir, { recursive: true }));

function open(limits: Partial<KeptLimits> = {}) {
  const all = { budgetBytes: 1000 * KB, reserveBytes: 0, ...limits };
  return new KeptWorkspaces(join(dir, 'kept'), all, { PATH: process.env.PATH }, log);
}

function task(id: string, status: Status = 'waiting_on_you') {
  const workspace = { head_sha: 'head', tree_sha: 'tree', files_changed: 0 };
  return { id, status, fetch_url: '/repo', checkpoint: { workspace } };
}

/** Its index is dated in the future, so its one file counts as untouched. */
function checkout(kb = 400) {
  const folder = mkdtempSync(join(dir, 'run-'));
  const index = `${folder}.index`;
  writeFileSync(join(folder, 'file'), Buffer.alloc(kb * KB, 1));
  writeFileSync(index, '');
  const later = new Date(Date.now() + 3_600_000);
  utimesSync(index, later, later);
  return { folder, index };
}

const take = (kept: KeptWorkspaces, of: Parameters<KeptWorkspaces['take']>[0]) =>
  kept.take(of, () => join(mkdtempSync(join(dir, 'next-')), 'kept'));
const held = () => readdirSync(join(dir, 'kept')).map((name) => name.split('-')[0]);

test('a run that starts while its files are still being put away gets them, once', async () => {
  const kept = open();
  const keeping = kept.keep(task('a'), checkout());
  const files = await take(kept, task('a'));
  await keeping;
  expect(readdirSync(files!.folder)).toEqual(['file']);
  expect(await take(kept, task('a'))).toBeUndefined();
});

test.each([
  { fetch_url: '/another' },
  { sandbox: true },
  { checkpoint: { workspace: { head_sha: 'head', tree_sha: 'later', files_changed: 1 } } },
  { checkpoint: undefined },
])('files are not used once the task has %j', async (change) => {
  const kept = open();
  await kept.keep(task('a'), checkout());
  expect(await take(kept, { ...task('a'), ...change })).toBeUndefined();
});

test('past the budget the least recently used goes, but none for one that cannot fit', async () => {
  const kept = open();
  for (const id of ['a', 'b', 'a', 'c']) await kept.keep(task(id), checkout());
  await kept.keep(task('huge'), checkout(1200));
  expect(held()).toEqual(['a', 'c']);
});

test.each([
  ['with a budget of 0', { budgetBytes: 0 }, 'waiting_on_you'],
  ['on a disk that is short of space', { reserveBytes: Infinity }, 'waiting_on_you'],
  ['for a cancelled task', {}, 'cancelled'],
] as const)('nothing is kept %s', async (_, limits, status) => {
  const kept = open(limits);
  await kept.keep(task('a', status), checkout());
  expect(await take(kept, task('a'))).toBeUndefined();
});

test('a sweep removes those of tasks that are done or deleted', async () => {
  const kept = open();
  for (const id of ['done', 'deleted', 'waits']) await kept.keep(task(id), checkout(1));
  await kept.sweep(async () => new Map(Object.entries({ done: 'done', waits: 'blocked' })));
  expect(held()).toEqual(['waits']);
});

test('a link that stands in for the workspace is not followed', async () => {
  const { folder, index } = checkout();
  mkdirSync(join(dir, 'elsewhere/empty'), { recursive: true });
  rmSync(folder, { recursive: true });
  symlinkSync(join(dir, 'elsewhere'), folder);
  await open().keep(task('a'), { folder, index });
  expect([held(), existsSync(join(dir, 'elsewhere/empty'))]).toEqual([[], true]);
});
