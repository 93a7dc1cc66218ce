import type { Format } from '../task/agents.ts';
import type { Dialect } from './dialect.ts';
import { claudeStream } from './formats/claude.ts';
import { codexExec } from './formats/codex.ts';
import { geminiStream } from './formats/gemini.ts';

/** How each CLI's stdout is decoded. */
export const STDOUT_DIALECTS: Record<Exclude<Format, 'text'>, Dialect> = {
  claude: claudeStream,
  codex: codexExec,
  gemini: geminiStream,
};
