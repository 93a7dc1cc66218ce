import { expect, test } from '@jest/globals';
import { judgeOptionsFrom } from './settings.ts';

test("there is no model unless one is configured, whatever the agents' keys", () => {
  expect(
    judgeOptionsFrom({ ANTHROPIC_API_KEY: 'for-the-agent', DEBRIEF_MODEL_PROVIDER: '' }),
  ).toEqual({});
});

test.each([
  [{ DEBRIEF_MODEL_PROVIDER: 'secret' }, /^DEBRIEF_MODEL_PROVIDER: must be none, anthropic/],
  [{ DEBRIEF_MODEL_PROVIDER: 'openai' }, /^DEBRIEF_MODEL_KEY: must be the provider's/],
  [{ DEBRIEF_MODEL_KEY: 'secret\nkey' }, /^DEBRIEF_MODEL_KEY: must be printable/],
  [{ DEBRIEF_MODEL_URL: 'secret:8080' }, /^DEBRIEF_MODEL_URL: must be an http/],
  [{ DEBRIEF_MODEL_URL: 'http://me:secret@127.0.0.1' }, /^DEBRIEF_MODEL_URL: .*no user name/],
  [{ DEBRIEF_VERDICT: 'secret' }, /^DEBRIEF_VERDICT: must be auto or always/],
])('%j is refused by name, without its value', (env, message) => {
  expect(() => judgeOptionsFrom(env)).toThrow(message);
  expect(() => judgeOptionsFrom(env)).not.toThrow(/secret/);
});
