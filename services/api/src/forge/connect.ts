import type { ForgeAddress } from '@debrief/shared/task';
import type { Forge } from './forge.ts';
import { GITEA, gitea } from './gitea.ts';
import { GITHUB, github } from './github.ts';
import { type Account, ForgeHttp } from './http.ts';

/** Sends nothing yet. `signal` ends the requests that are under way. */
export function connectForge(address: ForgeAddress, account: Account, signal: AbortSignal): Forge {
  return address.forge === 'github'
    ? github(new ForgeHttp(address, account, GITHUB, signal), address.owner)
    : gitea(new ForgeHttp(address, account, GITEA, signal));
}
