import type { Format } from '@debrief/shared/fleet';
import type { Dialect, Entry } from './dialect.ts';
import { acpBridge } from './formats/acp.ts';
import { claudeStream } from './formats/claude.ts';
import { claudeSession } from './formats/claude-session.ts';
import { codexExec } from './formats/codex.ts';
import { codexEarlyExec } from './formats/codex-early.ts';
import { codexRollout } from './formats/codex-rollout.ts';
import { geminiStream } from './formats/gemini.ts';

/** How each CLI's stdout is decoded. */
export const STDOUT_DIALECTS: Record<Exclude<Format, 'text'>, Dialect> = {
  claude: claudeStream,
  codex: codexExec,
  gemini: geminiStream,
  acp: acpBridge,
};

/** All that a file may hold. Transcripts come first: Claude's records would pass for its stdout. */
export const DIALECTS: Dialect[] = [
  claudeSession,
  codexRollout,
  codexEarlyExec,
  ...Object.values(STDOUT_DIALECTS),
];

/** Plain output is one message, given piece by piece. */
export function plainText(text: string): Entry {
  return { events: [{ type: 'text', text, main: true, delta: true }] };
}
