// Repositories of the kinds that teams have, and ways to work on them from a test.
import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { CreateTask, Task } from '@debrief/shared/client';
import type { Cluster } from './cluster.ts';
import { commitFiles, createRepo, git } from './git.ts';
import { cleanEnv } from './processes.ts';
import { shellTask } from './shell-agent.ts';

export const LFS_RULE = { '.gitattributes': '*.png filter=lfs diff=lfs merge=lfs -text\n' };

/** A command that writes a file and commits it. */
export const commit = (name: string, text = name) =>
  `echo ${text} > ${name}; git add ${name}; git commit -qm ${name}`;

/** A bare repository, as a server has, and a person's clone of it. */
export function createServed(parent: string, files?: Record<string, string>) {
  const clone = createRepo(parent, files);
  const url = `${clone}.git`;
  git(parent, 'init', '--quiet', '--bare', '--initial-branch=main', url);
  git(clone, 'remote', 'add', 'origin', url);
  git(clone, 'push', '--quiet', 'origin', 'main');
  /** The person commits these files on the latest commit of a branch, and pushes. */
  function push(branch: string, added: Record<string, string>) {
    git(clone, 'fetch', '--quiet');
    const from = git(url, 'branch', '--list', branch) ? branch : 'main';
    git(clone, 'checkout', '--quiet', '-B', branch, `origin/${from}`);
    const sha = commitFiles(clone, added);
    git(clone, 'push', '--quiet', 'origin', branch);
    return sha;
  }
  return { url, clone, push };
}

/** Adds a repository with one file, `lib.txt`, as the submodule `lib`, by a relative address. */
export function addSubmodule(parent: string, repo: string): string {
  const lib = createRepo(parent, { 'lib.txt': 'lib\n' });
  const address = `../${lib.split('/').at(-1)}`;
  git(repo, '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', address, 'lib');
  git(repo, 'commit', '--quiet', '--message', 'Add lib');
  return lib;
}

export function cloneOf(parent: string, url: string, ...flags: string[]): string {
  const folder = mkdtempSync(join(parent, 'clone-'));
  git(parent, 'clone', '--quiet', ...flags, url, folder);
  return folder;
}

export function shell(cwd: string, script: string): string {
  return execFileSync('bash', ['-ec', script], { cwd, env: cleanEnv(cwd), encoding: 'utf8' });
}

export function unsavedIn({ brief }: Task): string[] | undefined {
  return brief?.evidence.unsaved?.map(({ path }) => path);
}

export function tasksOn(cluster: Cluster) {
  const then = async (id: string, action: Promise<unknown>) => {
    await action;
    return cluster.waitForTask(id);
  };
  return {
    run: (repo: CreateTask['repo'], script: string, more: Partial<CreateTask> = {}) =>
      cluster.runTask({ ...shellTask(script), repo, ...more }),
    answer: ({ id }: Task) => then(id, cluster.client.answer(id, { answer: 'Yes' })),
    followUp: ({ id }: Task) => then(id, cluster.client.sendMessage(id, { content: 'Again' })),
    retry: ({ id }: Task, overrides: Parameters<Cluster['client']['retry']>[1] = {}) =>
      then(id, cluster.client.retry(id, overrides)),
    diff: async ({ id }: Task) => (await cluster.client.getDiff(id)).text(),
  };
}
