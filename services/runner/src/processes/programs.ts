import { fileURLToPath } from 'node:url';

/** The command that runs one of the programs in `bin/`, which the build puts beside this code. */
export function programCommand(
  name: 'watchdog' | 'launcher' | 'defer-hook' | 'ask-mcp' | 'acp-bridge' | 'demo',
): [string, string] {
  return [process.execPath, fileURLToPath(new URL(`./${name}.js`, import.meta.url))];
}
