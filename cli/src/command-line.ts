import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import which from 'which';

/** A line that runs this same Debrief, on this same home, from any folder of another terminal. */
export function commandLine(...args: string[]): string {
  const home = process.env.DEBRIEF_HOME;
  const words = [...program(), ...args].map(shellWord);
  return (home ? [`DEBRIEF_HOME=${shellWord(resolve(home))}`, ...words] : words).join(' ');
}

function program(): string[] {
  const script = realpathSync(process.argv[1] ?? '');
  const onPath = which.sync('debrief', { nothrow: true });
  // npm and npx put node_modules/.bin on PATH for one command only.
  const lasting = onPath && !onPath.includes('node_modules') && realpathSync(onPath) === script;
  return lasting ? ['debrief'] : [process.execPath, script];
}

export function shellWord(word: string): string {
  return /^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
