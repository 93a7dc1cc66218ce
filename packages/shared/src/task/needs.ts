// What a task needs of a runner, besides its agent: labels, its project's secrets, and a sandbox.
import { z } from 'zod';
import type { Task } from './schema.ts';

const LABEL = /^[A-Za-z0-9][\w.-]{0,63}$/;

/** A label is also part of a queue's name. */
export const labelSchema = z.string().regex(LABEL, {
  error: ({ input }) =>
    `${JSON.stringify(String(input).slice(0, 80))} is not a label. Use 1 to 64 letters, digits, dots, dashes or underscores`,
});

export type Needy = Pick<Task, 'needs' | 'secrets' | 'sandbox'>;

/** What a runner has. One of release 0.1 states none of it. */
export interface Offer {
  labels?: string[];
  /** The names of its variables, any of which a project may name as a secret. */
  variables?: string[];
  sandbox?: boolean;
}

/** Sorted, so that tasks with the same needs share a queue: `['label.gpu', 'sandbox']`. */
export function needsOf({ needs = [], secrets = [], sandbox }: Needy): string[] {
  const all = [
    ...needs.map((label) => `label.${label}`),
    ...secrets.map((name) => `secret.${name}`),
    ...(sandbox ? ['sandbox'] : []),
  ];
  return [...new Set(all)].toSorted();
}

export function unmetNeeds(needs: string[], { labels, variables, sandbox }: Offer): string[] {
  if (needs.length === 0) return [];
  const met = new Set(needsOf({ needs: labels, secrets: variables, sandbox }));
  return needs.filter((need) => !met.has(need));
}

export function canServe(offer: Offer, task: Needy): boolean {
  return unmetNeeds(needsOf(task), offer).length === 0;
}

/** Says what the runner that comes closest still lacks. Each of `runners` has the agent. */
export function explainUnmetNeeds(task: Needy, agent: string, runners: Offer[]): string {
  const [missing = []] = runners
    .map((runner) => unmetNeeds(needsOf(task), runner))
    .toSorted((a, b) => a.length - b.length || a.join().localeCompare(b.join()));
  const lacks = new Intl.ListFormat('en').format(missing.map(describeNeed));
  return `No live runner that offers ${agent} has all that the task needs. The closest lacks ${lacks}.`;
}

function describeNeed(need: string): string {
  const name = need.slice(need.indexOf('.') + 1);
  if (need.startsWith('label.')) return `the label ${name} (add it to DEBRIEF_LABELS)`;
  if (need.startsWith('secret.')) return `the secret ${name} (set that variable on the runner)`;
  return 'a sandbox (`debrief doctor` on that machine says how to get one)';
}

/**
 * What to add to a new task's delivery number. Services of release 0.1 know nothing of needs: their
 * sweep would put a sandboxed task in the plain queue, and their runner would run it on the host.
 * But that runner drops a job whose delivery number is not whole, so such tasks count 1.5, 2.5, 3.5.
 */
export function deliveryOffset(
  task: Needy & { awaits_time?: Date; result_schema?: unknown },
): number {
  // That runner would not check a result either, and the task would be done without one.
  // Nor would it wait for `not_before`.
  return task.awaits_time || task.result_schema || needsOf(task).length > 0 ? 0.5 : 0;
}
