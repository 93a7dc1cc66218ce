import type { Flag, Proof, TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { currentBrief } from './explain.ts';

const PROOFS: Record<Proof, [label: string, meaning: string]> = {
  none: ['Unproven', "Only the agent's word: the task has no verify command"],
  checked: ['Checked', 'The verify command passed on this work'],
  reviewed: ['Reviewed', 'The verify command passed, and a reviewer approved'],
};
const FLAGS: Record<Flag['code'], string> = {
  no_changes: 'No changes',
  tests_removed: 'Tests removed',
};

/** Shown beside a status: who pinned or guessed it, what proves it, and what casts doubt on it. */
export function VerdictBadge({ task }: { task: TaskRow }): ReactNode {
  if (task.pin) return <span className="badge">Pinned</span>;
  const { source, proof, evidence } = currentBrief(task) ?? {};
  const badges = [
    ...(source === 'rules' ? [['Guess', "Read by rules from the agent's last words"]] : []),
    ...(proof ? [PROOFS[proof]] : []),
    ...(evidence?.flags ?? []).map(({ code, detail }) => [FLAGS[code], detail]),
  ];
  return badges.map(([label, meaning]) => (
    <span key={label} className="badge" title={meaning}>
      {label}
    </span>
  ));
}

export function Tags({ tags = [] }: { tags?: string[] }): ReactNode {
  return [...new Set(tags)].map((tag) => (
    <Link key={tag} href={`/?${new URLSearchParams({ tag })}`} className="tag">
      {tag}
    </Link>
  ));
}
