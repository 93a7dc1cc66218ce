import type { Format } from '@debrief/shared/task';

/** The variables that belong to each CLI, and so to a command that prints its format. */
export const ENV_PREFIXES: Record<Format, readonly string[]> = {
  claude: ['ANTHROPIC_', 'CLAUDE_'],
  codex: ['OPENAI_', 'CODEX_'],
  gemini: ['GEMINI_', 'GOOGLE_'],
  text: [],
};
