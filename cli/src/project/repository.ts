// Which repository a checkout is a copy of.
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { withoutCredentials } from '@debrief/shared/task';
import { gitIn } from '../git.ts';

const REMOTE = /^(?:\w+:\/\/(?:[^/]*@)?([^/]+?)(?::\d+)?\/|(?:[^/:]*@)?([^/:]+):(?!\/\/))(.*)$/;

export function findTop(): Promise<string | undefined> {
  return gitIn(process.cwd()).tryRun('rev-parse', '--show-toplevel');
}

/** The address that the whole team can use: `origin`, else another remote, else the folder itself. */
export async function sharedUrlOf(top: string): Promise<string> {
  const remotes = await remotesOf(top);
  return withoutCredentials(remotes.get('origin') ?? [...remotes.values()][0] ?? top);
}

/** Any remote counts, so a fork's checkout with the project as its `upstream` does too. */
export async function isCheckoutOf(top: string, url: string): Promise<boolean> {
  // In a linked worktree, this is the main checkout's `.git`.
  const gitFolder = await gitIn(top).run('rev-parse', '--git-common-dir');
  const own = [top, resolve(top, gitFolder), ...(await remotesOf(top)).values()];
  return own.some((each) => identityOf(each) === identityOf(url));
}

/** `git@host:team/shop.git` and `https://host/team/shop` are one repository. */
export function identityOf(url: string): string {
  const [, host, scpHost, path] = REMOTE.exec(url) ?? [];
  const local = url.replace(/^file:\/\//, '');
  const place =
    path === undefined
      ? existsSync(local)
        ? realpathSync(local)
        : local
      : `${host ?? scpHost}/${path.replace(/^\//, '')}`.toLowerCase();
  return place.replace(/\/*(?:\.git)?\/*$/, '');
}

async function remotesOf(top: string): Promise<Map<string, string>> {
  const git = gitIn(top);
  const names = (await git.run('remote')).split('\n').filter(Boolean);
  const remotes = names.map(async (name): Promise<[string, string]> => {
    const url = await git.run('remote', 'get-url', '--', name);
    return [name, /^[^/]*:/.test(url) ? url : resolve(top, url)];
  });
  return new Map(await Promise.all(remotes));
}
