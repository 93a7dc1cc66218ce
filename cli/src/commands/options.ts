// Flags that several commands share, and the parsers of their values.
import type { AgentChoice } from '@debrief/shared/client';
import { type Command, InvalidArgumentError } from 'commander';

export const JSON_FLAG = ['--json', 'print JSON, one value a line'] as const;
export const QUIET_FLAG = ['-q, --quiet', 'show no progress'] as const;
export const ID_ARGUMENT = ['<id>', 'a task id, or the start of one'] as const;
export const IDS_ARGUMENT = ['<ids...>', 'task ids, or the start of each'] as const;

export const EXIT_CODES = `
Exit codes when waiting:
  0 done   3 waiting on you   4 blocked   5 cancelled   1 error   2 bad usage`;

export function withWait(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('-w, --wait', 'show progress, and exit when it is done or needs you')
    .option(...QUIET_FLAG)
    .option(...JSON_FLAG)
    .addHelpText('after', EXIT_CODES);
}

export function withAgent(command: Command): Command {
  return command
    .optionsGroup('Agent:')
    .option('-a, --agent <type>', "claude (a new task's default), codex, gemini, demo, or your own")
    .option('-m, --model <name>', 'the model, as that agent names it')
    .option('--max-turns <n>', 'stop after this many turns', number)
    .option('--max-budget-usd <dollars>', 'stop at this cost, over all runs', number)
    .option(
      '--allowed-tools <tools>',
      'the only tools it may use; comma-separated or repeated',
      commaList,
    )
    .option('--system-prompt <text>', 'text to add to its system prompt')
    .option(
      '--fallback <type[:model]>',
      'an agent to use when this one is held; repeatable',
      fallbacks,
    )
    .option('--timeout-seconds <n>', 'the limit for one run (at first, 3600)', number);
}

export function number(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text)) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

export function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text))
    throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** A comma inside brackets belongs to its item, as in `Bash(git log:*,git diff:*)`. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/,(?![^(]*\))/).map((item) => item.trim())];
}

export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('It must be KEY=VALUE.');
  return { ...earlier, [key]: value };
}

function fallbacks(text: string, earlier: AgentChoice[] = []): AgentChoice[] {
  const [type = '', ...model] = text.split(':');
  return [...earlier, { type, model: model.join(':') || undefined }];
}
