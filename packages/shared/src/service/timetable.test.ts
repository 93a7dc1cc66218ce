import { afterEach, expect, jest, test } from '@jest/globals';
import type { Job } from '../queue/jobs.ts';
import { createTimetable } from './timetable.ts';

const DAY = 86_400_000;
afterEach(() => void jest.useRealTimers());

test.each([DAY, -DAY])('a backoff lasts its time on a machine that is %d ms out', (offset) => {
  jest.useFakeTimers();
  const now = () => new Date(Date.now() + offset);
  const sent: string[] = [];
  const timetable = createTimetable(now, ({ id }) => sent.push(id));
  const due = new Date(now().getTime() + 4000).toISOString();
  const job = (id: string) => ({ queue: 'runs-claude', id, due }) as Job;

  for (const id of ['retried', 'cancelled', 'retried']) timetable.add(job(id));
  timetable.remove(job('cancelled'));
  jest.advanceTimersByTime(3999);
  expect(sent).toEqual([]);
  jest.advanceTimersByTime(1);
  expect(sent).toEqual(['retried']);
});
