import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { copyCliConfig } from './cli-config.ts';

const HOME = mkdtempSync(join(tmpdir(), 'debrief-test-'));
afterAll(() => rmSync(HOME, { recursive: true }));

test('OpenCode may reach the providers that it has a login or a key for, and no other', () => {
  const hostsWith = (env: Record<string, string>) =>
    copyCliConfig('opencode', { HOME, ...env }, join(HOME, 'copy')).endpoints.map(
      ({ host }) => host,
    );
  // The runner's key is Claude's, unless it is passed on.
  expect(hostsWith({ ANTHROPIC_API_KEY: 'made-up' })).toEqual([]);
  expect(
    hostsWith({ ANTHROPIC_API_KEY: 'made-up', DEBRIEF_PASS_ENV: 'ANTHROPIC_API_KEY' }),
  ).toEqual(['api.anthropic.com']);

  mkdirSync(join(HOME, '.local/share/opencode'), { recursive: true });
  writeFileSync(join(HOME, '.local/share/opencode/auth.json'), '{"openrouter": {}, "rare": {}}');
  expect(hostsWith({})).toEqual(['openrouter.ai']);
});
