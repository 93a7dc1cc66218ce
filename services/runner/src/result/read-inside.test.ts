import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { readInside } from './read-inside.ts';

const dir = mkdtempSync(join(tmpdir(), 'debrief-test-'));
const workspace = join(dir, 'workspace');
mkdirSync(workspace);
writeFileSync(join(dir, 'token'), 'private');
writeFileSync(join(workspace, 'own'), 'public');
symlinkSync(join(dir, 'token'), join(workspace, 'link'));
symlinkSync(dir, join(workspace, 'folder'));
afterAll(() => rmSync(dir, { recursive: true }));

test('a plain file is read', async () => {
  expect(String((await readInside(workspace, 'own', 100))?.bytes)).toBe('public');
});

test.each(['link', 'folder/token', '../token'])('%s leads outside, and is not', async (path) => {
  expect(await readInside(workspace, path, 100)).toBeUndefined();
});
