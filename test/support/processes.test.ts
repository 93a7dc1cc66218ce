import { expect, test } from '@jest/globals';
import { cleanEnv, isStillThere, launch, sight, signalIfStillThere } from './processes.ts';

test('the tests kill a process that they saw, but not a later one that has its id', async () => {
  const [own, stranger] = [1, 2].map(() => launch(['sh', '-c', 'exec sleep 60'], cleanEnv('')));
  // What is on record of a process that started long before, and whose id has been given out again.
  const outdated = { ...sight(process.ppid), pid: stranger!.pid };
  expect(isStillThere(outdated)).toBe(false);

  signalIfStillThere(outdated, 'SIGKILL');
  signalIfStillThere(sight(own!.pid), 'SIGKILL');
  expect(await own!.exited).toBeNull();
  // After a SIGKILL, it would end of that one.
  await stranger!.end('SIGTERM');
  expect(stranger!.endedBy()).toBe('SIGTERM');
});
