// What a scripted model says to make each CLI do a thing.
import type { Block, Refusal, Step } from './scripted-model.ts';

export type Cli = 'claude' | 'codex' | 'gemini';

export interface Script {
  shell: (command: string) => Step;
  /** The steps that ask, and end the turn. */
  ask: (question: string, options: string[]) => Step[];
  refusals: Record<'rate_limit' | 'auth' | 'api_error', Refusal>;
}

export function say(text: string): Step {
  return { blocks: [{ text }] };
}

export function finish(summary: string): Step {
  return say(`Outcome: finished\n\n## Summary\n${summary}`);
}

export function call(tool: string, input: unknown, more?: Partial<Block>): Step {
  return { blocks: [{ tool, input, ...more }] };
}

export function claudeQuestion(question: string, labels: string[], multiSelect = false) {
  const options = labels.map((label) => ({ label, description: 'One way to go' }));
  return { question, header: 'Choice', multiSelect, options };
}

const AWAIT_ANSWER = say('I will wait for the answer.');

export const SCRIPTS: Record<Cli, Script> = {
  claude: {
    shell: (command) => call('Bash', { command }),
    ask: (question, options) => [
      call('AskUserQuestion', { questions: [claudeQuestion(question, options)] }),
    ],
    refusals: {
      rate_limit: {
        status: 429,
        error: { type: 'rate_limit_error', message: 'Too many requests' },
        headers: { 'retry-after': '3600' },
      },
      auth: { status: 401, error: { type: 'authentication_error', message: 'invalid x-api-key' } },
      api_error: { status: 529, error: { type: 'overloaded_error', message: 'Overloaded' } },
    },
  },
  codex: {
    shell: (cmd) => call('exec_command', { cmd }),
    ask: (question, options) => [
      call('ask_question', { question, options }, { namespace: 'mcp__debrief' }),
      AWAIT_ANSWER,
    ],
    refusals: {
      rate_limit: { status: 429, error: { code: 'rate_limit_exceeded', message: 'Slow down' } },
      auth: { status: 401, error: { code: 'invalid_api_key', message: 'Incorrect API key' } },
      api_error: { status: 500, error: { type: 'server_error', message: 'Something broke' } },
    },
  },
  gemini: {
    shell: (command) => call('run_shell_command', { command }),
    ask: (question, options) => [
      call('mcp_debrief_ask_question', { question, options }),
      AWAIT_ANSWER,
    ],
    refusals: {
      rate_limit: { status: 429, error: { status: 'RESOURCE_EXHAUSTED', message: 'Slow down' } },
      auth: { status: 401, error: { status: 'UNAUTHENTICATED', message: 'The key is not valid' } },
      api_error: { status: 500, error: { status: 'INTERNAL', message: 'Something broke' } },
    },
  },
};
