// Fetches the servers once, with progress, before the test files all ask for them.
import { findServer } from '@debrief/cli/servers/find';
import { messageOf } from '@debrief/shared/util';
import { findGitea } from '../test/support/forges/find-gitea.ts';
import { findNtfy } from '../test/support/ntfy.ts';
import { findPromtool } from '../test/support/promtool.ts';

try {
  for (const name of ['mongod', 'redis-server'] as const) {
    console.error(`Using ${await findServer(name, process.env)}`);
  }
  console.error(`Using ${await findGitea()}`);
  console.error(await findNtfy().then((path) => `Using ${path}`, messageOf));
  // Where one of these two cannot be had, as on macOS, only its own tests fail.
  console.error(await findPromtool().then((path) => `Using ${path}`, messageOf));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
