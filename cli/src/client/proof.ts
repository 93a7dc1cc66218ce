// What proves a task's work, and what casts doubt on it, as text for people.
import type { Brief, Proof, TaskRow } from '@debrief/shared/client';

const PROOFS: Record<Proof, string> = {
  none: "none: only the agent's word. --verify and --review prove work by running it",
  checked: 'checked: verify passed on this work',
  reviewed: 'reviewed: verify passed, and a reviewer approved',
};

/** Such as "checked, tests_removed". While a task is under way, its brief is about an earlier run. */
export function proofLabel({ state, brief }: Pick<TaskRow, 'state' | 'brief'>): string | undefined {
  if (state !== 'completed' || !brief) return undefined;
  const flags = brief.evidence.flags?.map(({ code }) => code) ?? [];
  return [brief.proof, ...flags].filter(Boolean).join(', ') || undefined;
}

export function proofFacts({ proof, evidence }: Brief): Record<string, string | undefined> {
  const { flags, review } = evidence;
  return {
    Proof: proof && PROOFS[proof],
    Flags: flags?.map(({ code, detail }) => `${code}: ${detail}`).join('\n'),
    Protected: evidence.protected?.join('\n'),
    Review:
      review &&
      (review.verdict === 'approved'
        ? `${review.agent} approved`
        : `${review.agent} asks for changes: ${review.findings ?? 'it named none'}`),
  };
}
