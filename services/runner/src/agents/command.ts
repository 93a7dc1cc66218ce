import { join } from 'node:path';
import type { Format } from '@debrief/shared/fleet';
import { promptFor } from './prompt/compose.ts';
import { type AgentAdapter, ENV_PREFIXES, isCli, type Launch } from './adapter.ts';
import { readQuestionFile } from './questions.ts';

const HOW_TO_ASK =
  'write `{"question": "…", "options": ["…"]}` to the file named by the environment variable DEBRIEF_QUESTION_FILE, and stop, with no summary. You will be started again with the answer.';

/** A program with no conversation of its own: each run gets the whole history on stdin. */
export function commandAdapter(type: string, argv: Launch['argv'], format: Format): AgentAdapter {
  const cli = isCli(format) ? format : undefined;
  return {
    type,
    format,
    cli,
    options: ['system_prompt'],
    envPrefixes: cli ? ENV_PREFIXES[cli] : [],
    command: argv,
    async prepare(turn) {
      const questionFile = join(turn.scratch, 'question');
      return {
        argv,
        stdin: promptFor(turn, HOW_TO_ASK),
        env: { DEBRIEF_QUESTION_FILE: questionFile },
        findQuestion: () => readQuestionFile(questionFile),
      };
    },
  };
}
