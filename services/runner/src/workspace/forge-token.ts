// How the host's git gets a token of DEBRIEF_FORGE_TOKENS. It is in that command's environment
// alone, as a header that git sends only to the token's own host.
import { type Env, forgeTokensIn } from '@debrief/shared/settings';
import { credentialsIn } from '@debrief/shared/task';

const REFUSED = /could not read (?:Username|Password)|Authentication failed|returned error: 401/;
const FORBIDDEN =
  /returned error: 403|permission denied for writing|refusing to allow|repository '.*' not found/i;

/** `taskUrl` is the task's repository, when `url` is one that its files name, such as a submodule's. */
export function tokenConfig(env: Env, url: string, taskUrl: string): Record<string, string> {
  const { host = '', origin, protocol } = URL.parse(url) ?? {};
  const token = forgeTokensIn(env).get(host);
  // A file in the repository must not be able to have the token sent unencrypted.
  const allowed =
    protocol === 'https:' || (protocol === 'http:' && origin === URL.parse(taskUrl)?.origin);
  if (!token || !allowed || credentialsIn(url).length > 0) return {};
  return {
    [`http.${origin}/.extraHeader`]: `Authorization: Basic ${basic(token)}`,
    // After a redirect, git would send the header to wherever that leads.
    [`http.${origin}/.followRedirects`]: 'false',
  };
}

/** Each token, in every form in which it could be printed. */
export function forgeSecretsIn(env: Env): string[] {
  return [...forgeTokensIn(env).values()].flatMap((token) => [token, basic(token)]);
}

/** Git says only that it could not ask for a password. This puts the fix before that. */
export function explainAccess(stderr: string, env: Env, url: string): string {
  const { host = '', protocol = '' } = URL.parse(url) ?? {};
  if (!protocol.startsWith('http') || credentialsIn(url).length > 0) return stderr;
  if (!forgeTokensIn(env).has(host)) {
    const fix = `${host} wants a login. Add ${host}=TOKEN to the runner's DEBRIEF_FORGE_TOKENS, or give its git a credential helper.`;
    return REFUSED.test(stderr) ? `${fix} ${stderr}` : stderr;
  }
  const subject = `The token for ${host} in DEBRIEF_FORGE_TOKENS`;
  if (REFUSED.test(stderr))
    return `${subject} is wrong or has expired. Put a new one there. ${stderr}`;
  if (FORBIDDEN.test(stderr))
    return `${subject} lacks a permission. Give it write access to the repository. ${stderr}`;
  if (/returned error: 30\d/.test(stderr))
    return `The repository has moved. Retry with its new repo.url. ${stderr}`;
  return stderr;
}

function basic(token: string): string {
  return Buffer.from(`x-access-token:${token}`).toString('base64');
}
