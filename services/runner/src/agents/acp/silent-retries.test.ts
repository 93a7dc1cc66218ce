import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { type RetryWatch, watchRetries } from './silent-retries.ts';

const LIMITED = "This request would exceed your organization's rate limit";
/** As OpenCode 1.19.5 prints it. */
const line = (message: string, mode = 'primary') =>
  `timestamp=2026-03-01T22:00:00.000Z level=ERROR run=6c9ca12a message="stream error" providerID=anthropic modelID=m session.id=ses_1 small=false agent=build mode=${mode} error.error="AI_APICallError: ${message}"`;

const giveUp = jest.fn<(message: string) => void>();
let watch: RetryWatch;

beforeEach(() => {
  jest.useFakeTimers();
  giveUp.mockClear();
  watch = watchRetries(giveUp);
});
afterEach(() => void jest.useRealTimers());

test('a rate limit that is followed by a minute of silence ends the turn', () => {
  watch.logged(line(LIMITED));
  jest.advanceTimersByTime(59_000);
  expect(giveUp).not.toHaveBeenCalled();
  jest.advanceTimersByTime(1000);
  expect(giveUp).toHaveBeenCalledWith(LIMITED);
});

test("limits that pass, an outage and a sub-agent's limit end nothing", () => {
  for (let times = 0; times < 5; times += 1) {
    watch.logged(line(LIMITED));
    watch.recovered();
  }
  watch.logged(line('Overloaded'));
  watch.logged(line(LIMITED, 'subagent'));
  jest.runAllTimers();
  expect(giveUp).not.toHaveBeenCalled();
});
