import { type Env, homeSetting, numberSetting, parseSettings } from '@debrief/shared/settings';
import { type Client, createClient } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { z } from 'zod';
import { type LocalApi, readLocalApi } from '../home.ts';

const DEFAULT_PORT = 7420;
const THIS_MACHINE = new Set(['127.0.0.1', 'localhost', '[::1]', '0.0.0.0', '[::]']);

const clientSettings = z.object({
  DEBRIEF_HOME: homeSetting,
  DEBRIEF_URL: z
    .url({ protocol: /^https?$/, error: 'must be a URL such as http://127.0.0.1:7420' })
    .optional(),
  DEBRIEF_HOST: z.string().default('127.0.0.1'),
  DEBRIEF_PORT: numberSetting(0, 65_535).optional(),
  DEBRIEF_TOKEN: z
    .string()
    .transform(firstSecret)
    .refine((secret) => /^[ -~]+$/.test(secret), 'must be a secret of printable ASCII')
    .optional(),
});

export class NotRunningError extends UserError {}

export interface ConnectedApi {
  url: string;
  client: Client;
  home: string;
}

/** The API that the settings name, or else the `up` that runs on this home. */
export async function connect(env: Env = process.env): Promise<ConnectedApi> {
  const settings = parseSettings(clientSettings, env);
  const { DEBRIEF_HOME: home, DEBRIEF_HOST: host, DEBRIEF_PORT: port } = settings;
  const local = await readLocalApi(home);
  const listening = `http://${host.includes(':') ? `[${host}]` : host}:${port || DEFAULT_PORT}`;
  const url = settings.DEBRIEF_URL ?? (local && !port ? local.url : listening);
  if (!URL.canParse(url)) throw new UserError('DEBRIEF_HOST: must be a host name or an IP address');

  const token = settings.DEBRIEF_TOKEN ?? tokenFor(url, local);
  if (!token) {
    throw new NotRunningError(
      `No \`debrief up\` is running at ${url} with its data in ${home}. ` +
        'Start one, or set DEBRIEF_URL and DEBRIEF_TOKEN to use another Debrief.',
    );
  }
  return { client: createClient({ url, token }), url, home };
}

/** DEBRIEF_TOKEN is a secret, or the API's own list of `name:secret`. */
export function firstSecret(tokens: string): string {
  const first = tokens.split(',').find((entry) => entry.trim()) ?? '';
  return first.slice(first.indexOf(':') + 1).trim();
}

export function isOnThisMachine(url: string): boolean {
  return THIS_MACHINE.has(new URL(url).hostname);
}

/** The local token is never sent to another server. */
function tokenFor(url: string, local: LocalApi | undefined): string | undefined {
  if (!local) return undefined;
  const [wanted, own] = [new URL(url), new URL(local.url)];
  const alias = isOnThisMachine(url) && isOnThisMachine(local.url) && wanted.port === own.port;
  return alias || wanted.origin === own.origin ? local.token : undefined;
}
