import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cleanEnv } from './processes.ts';

/** Runs git as a user with no configuration, and returns its trimmed output. */
export function git(cwd: string, ...args: string[]): string {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const options = { cwd, env: cleanEnv(cwd), encoding: 'utf8', stdio: 'pipe' } as const;
  return execFileSync('git', [...identity, ...args], options).trim();
}

export function commitFiles(repo: string, files: Record<string, string>): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(repo, name)), { recursive: true });
    writeFileSync(join(repo, name), content);
  }
  git(repo, 'add', '--force', '--all');
  git(repo, 'commit', '--quiet', '--message', 'Add files');
  return git(repo, 'rev-parse', 'HEAD');
}

/** A repository under `parent`, with one commit on `main`. */
export function createRepo(
  parent: string,
  files: Record<string, string> = { 'README.md': 'Hello\n' },
): string {
  const repo = mkdtempSync(join(parent, 'repo-'));
  git(repo, 'init', '--quiet', '--initial-branch', 'main');
  commitFiles(repo, files);
  return repo;
}
