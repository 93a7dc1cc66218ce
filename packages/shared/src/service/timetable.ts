// Keeps a job back until it is due by MongoDB's clock. BullMQ's own `delay` goes by each worker's,
// so a runner that is a day slow would wait a day. If this process ends first, the sweep sends the job.
import type { Job } from '../queue/jobs.ts';

export interface Timetable {
  add(job: Job): void;
  remove(job: Job): void;
  clear(): void;
}

export function createTimetable(now: () => Date, send: (job: Job) => void): Timetable {
  const timers = new Map<string, NodeJS.Timeout>();

  function remove(job: Job): void {
    clearTimeout(timers.get(keyOf(job)));
    timers.delete(keyOf(job));
  }

  function add(job: Job): void {
    remove(job);
    const waitMs = job.due ? Date.parse(job.due) - now().getTime() : 0;
    if (waitMs <= 0) return send(job);
    timers.set(keyOf(job), setTimeout(() => add(job), waitMs).unref());
  }

  return {
    add,
    remove,
    clear() {
      for (const timer of timers.values()) clearTimeout(timer);
      timers.clear();
    },
  };
}

function keyOf({ queue, id }: Job): string {
  return `${queue}/${id}`;
}
