import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hasCode, UserError } from '@debrief/shared/util';
import { Command } from 'commander';
import { judgeOptionsFrom } from '../settings.ts';
import { listMisses, report } from './report.ts';
import { readSamples } from './samples.ts';
import { type Scored, score } from './score.ts';

const SET_ASIDE = fileURLToPath(new URL('fixtures/set-aside.jsonl', import.meta.url));

interface Flags {
  withoutFinished?: boolean;
  misses?: boolean;
}

async function evaluate(file: string | undefined, flags: Flags): Promise<void> {
  const { model } = judgeOptionsFrom(process.env);
  if (flags.withoutFinished && !model) {
    throw new UserError('--without-finished needs a model. Set DEBRIEF_MODEL_PROVIDER.');
  }
  // npm runs scripts at the package's root, and says in INIT_CWD where it was called from.
  const samples = await readSamples(resolve(process.env.INIT_CWD ?? '', file ?? SET_ASIDE));
  const print = (judge: string, results: Scored[]): void => {
    console.log(`${samples.length} endings, judged by ${judge}\n\n${report(results)}\n`);
    if (flags.misses) console.log(`${listMisses(results)}\n`);
  };

  print(model ? 'the model' : 'the rules', await score(samples, model));
  if (flags.withoutFinished) {
    print('the model, not asked for `finished`', await score(samples, model, 'finished'));
  }
}

const program = new Command('npm run eval --')
  .description('Scores labelled endings by the configured model, or else by the rules.')
  .argument('[file]', 'JSON Lines of {instructions, finalText, status}; default: the bundled set')
  .option('--without-finished', 'also score a prompt that lacks the `finished` boolean')
  .option('--misses', 'list each ending that was judged wrongly')
  .action(evaluate);

// A reader such as `head` may leave early.
process.stdout.on('error', (error) => {
  if (!hasCode(error, 'EPIPE')) throw error;
});

await program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof UserError)) throw error;
  program.error(error.message);
});
