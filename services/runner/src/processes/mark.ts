// A child can leave its process group and its session, but it takes its environment along.

export const MARK_VARIABLE = 'DEBRIEF_PROCESS_MARK';

export type Phase = 'git' | 'setup' | 'agent' | 'verify';

/** A run's id alone, being a prefix, matches the processes of all its phases. */
export function markOf(run: string, phase: Phase): string {
  return `${run}/${phase}`;
}
