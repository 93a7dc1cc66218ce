import { describe, expect, test } from '@jest/globals';
import { claude, gemini, jsonLines, read } from '../../../test/support/logs.ts';
import { toFailure } from './failure.ts';
import { readLogFile } from './file/read-file.ts';

const GEMINI_HINT =
  '\nPlease wait and try again later. To increase your limits, request a quota increase through AI Studio, or switch to another /auth method';

test.each([
  ['You hit your spend cap set in your workspace. Increase your spend cap to continue.', 'billing'],
  ['Your workspace is out of credits. Add credits to continue.', 'billing'],
  [
    'To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.',
    'billing',
  ],
  [`[API Error: Your project has exceeded its monthly spending cap.]${GEMINI_HINT}`, 'billing'],
  [`[API Error: Please check your plan and billing details.]${GEMINI_HINT}`, 'rate_limit'],
  ['API Error: 400 This organization has been disabled.', 'auth'],
  ['Your access token could not be refreshed. Please log out and sign in again.', 'auth'],
  ['{"error":{"code":"invalid_encrypted_content"}}', 'session_missing'],
  [
    'API Error: 400 messages.1.content.0: Invalid `signature` in `thinking` block',
    'session_missing',
  ],
  ['stream disconnected before completion: Rate limit reached for gpt-5', 'rate_limit'],
  ['stream disconnected before completion: error sending request', 'api_error'],
  ['unexpected status 403: Project `p` does not have access to model `gpt-9`', 'agent_error'],
  ['unexpected status 429: Request too large for gpt-5 in organization o', 'prompt_too_long'],
  [`[API Error: Your prepayment credits are depleted.]${GEMINI_HINT}`, 'billing'],
  ['Your authentication token has been invalidated. Please try signing in again.', 'auth'],
])('%j is %s', (message, reason) => {
  expect(toFailure({ message }).reason).toBe(reason);
});

test.each([
  'MCP server "billing" failed to start',
  'Invalid value for GITHUB_API_KEY_FILE in settings.json',
  'Cannot write the session: Disk quota exceeded',
  'Unknown field `rate_limit` in config.toml',
  'The model gpt-9 does not exist. See https://example.org/docs/authentication',
  'Tool "network_probe" is unavailable',
  'The hook exited with code 401',
  'Unknown setting model_context_window',
  'Invalid config: max turns must be a number',
  'Unknown model. See the docs for each model and its spend limit',
])('a loose word in %j decides nothing', (message) => {
  expect(toFailure({ message })).toEqual({
    outcome: 'failed',
    reason: 'agent_error',
    error: `The agent failed: ${message}\nRead its log, then retry.`,
  });
});

test("Claude's limit on one model is told from one on the whole account", () => {
  const endingFor = (rateLimitType: string) =>
    read(
      'claude',
      jsonLines(
        { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', rateLimitType } },
        claude.says('Limited.', { model: '<synthetic>' }, { error: 'rate_limit' }),
        claude.result({ is_error: true }),
      ),
    ).ending;
  expect(endingFor('seven_day_opus')).toMatchObject({ reason: 'rate_limit', model_only: true });
  expect(endingFor('seven_day')).not.toHaveProperty('model_only');
});

describe('a success that is none', () => {
  const finished = claude.says('Outcome: finished');

  test.each(['tool_use', 'refusal', 'max_tokens', 'pause_turn'])(
    "Claude's stop_reason %s",
    async (stop_reason) => {
      const stream = jsonLines(finished, claude.result({ stop_reason }));
      expect(read('claude', stream).ending).toMatchObject({ reason: 'agent_error' });
      const saved = jsonLines(claude.says('Done.', { stop_reason }, { sessionId: 'a' }));
      expect((await readLogFile([Buffer.from(saved)])).reading.ending.outcome).toBe('incomplete');
    },
  );

  test('but a structured result is given by a tool call', () => {
    const result = claude.result({ stop_reason: 'tool_use', structured_output: { ok: true } });
    expect(read('claude', jsonLines(result)).ending.outcome).toBe('completed');
  });

  test("Gemini's after a loop", () => {
    const loop = {
      type: 'error',
      severity: 'warning',
      message: 'Loop detected, stopping execution',
    };
    expect(
      read('gemini', jsonLines(gemini.says('Again.'), loop, gemini.result)).ending,
    ).toMatchObject({ outcome: 'failed', error: expect.stringContaining('Loop detected') });
  });
});

describe('plain text', () => {
  test.each([
    ['Claude AI usage limit reached|1893456000', 'rate_limit'],
    ["You've hit your limit · resets 3pm (Europe/Paris)", 'rate_limit'],
    ['Credit balance is too low', 'billing'],
    ['Invalid API key · Please run /login', 'auth'],
    ['Reading the code.\nAPI Error: 529 Overloaded', 'api_error'],
    ['Error: Reached max turns (3)', 'max_turns'],
    ['Execution error', 'agent_error'],
    ['ERROR: You’ve hit your usage limit. Upgrade to Pro', 'rate_limit'],
    [`Loaded cached credentials.\n[API Error: Slow down]${GEMINI_HINT}`, 'rate_limit'],
    ["error: unknown option '--prnt'", 'agent_error'],
    ['Usage: claude [options] [command] [prompt]\n\nOptions:\n  -p', 'agent_error'],
    ['bash: line 1: claude: command not found', 'agent_error'],
    ['zsh: command not found: claude', 'agent_error'],
    ["/usr/bin/env: 'node': No such file or directory", 'agent_error'],
    ['bash: /opt/bin/codex: Permission denied', 'agent_error'],
    ['Killed', 'agent_error'],
    ['Terminated', 'agent_error'],
    ['OAuth token revoked · Please run /login', 'auth'],
    ['Spending cap reached resets 8pm', 'billing'],
    ['Selected model is at capacity. Please try a different model.', 'api_error'],
    ['[ERROR] Maximum session turns exceeded', 'max_turns'],
    [
      'Codex CLI\n\nIf no subcommand is specified\n\nUsage: codex [OPTIONS] [PROMPT]',
      'agent_error',
    ],
    ['npm error code ENOENT', 'agent_error'],
    ['Traceback (most recent call last):\n  File "agent.py", line 1\nKeyError: 1', 'agent_error'],
    ['Reading prompt from stdin...\nNo prompt provided via stdin.', 'agent_error'],
    ['Warning: no stdin data received in 3s\nError: Input must be provided', 'agent_error'],
    ['--dangerously-skip-permissions cannot be used with root/sudo privileges', 'agent_error'],
  ])('that is only %j has failed', async (text, reason) => {
    const { reading } = await readLogFile([Buffer.from(text)]);
    expect(reading.ending).toMatchObject({ outcome: 'failed', reason });
    expect(read('text', text).ending).toMatchObject({ outcome: 'failed', reason });
  });

  test.each([
    'The client now retries after "API Error: 529".',
    'Added the command.\nUsage: greet NAME',
    'Rate limit exceeded errors are now retried.',
    'error: 2 tests failed\nReview: changes - the total',
    'Killed the stale server, and the tests pass.',
    'Warning: this drops the table. The migration is written.',
    'API Error: 529 Overloaded\nOutcome: finished',
  ])('that only speaks of an error, as %j does, has completed', (text) => {
    expect(read('text', text).ending).toEqual({ outcome: 'completed' });
  });
});
