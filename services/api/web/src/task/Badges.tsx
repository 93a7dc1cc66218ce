import type { Flag, Proof, TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { humanize, plural } from '../ui/format.ts';
import { currentBrief } from './explain.ts';

export const PROOFS: Record<Proof, [label: string, meaning: string]> = {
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
    ...(proof ? [[...PROOFS[proof], proof === 'none' ? undefined : 'good']] : []),
    ...(evidence?.flags ?? []).map(({ code, detail }) => [FLAGS[code], detail, 'doubt']),
  ];
  return badges.map(([label, meaning, tone]) => (
    <span key={label} className="badge" data-tone={tone} title={meaning}>
      {label}
    </span>
  ));
}

export function LandingBadge({ task: { landing } }: { task: TaskRow }): ReactNode {
  if (!landing) return null;
  const tones: Record<string, string> = { merged: 'good', conflicts: 'doubt' };
  return (
    <span className="badge" data-tone={tones[landing.state]} title={landing.detail}>
      {landing.state === 'ready' ? 'Not merged' : humanize(landing.state)}
    </span>
  );
}

export function Size({ task: { git } }: { task: TaskRow }): ReactNode {
  if (!git?.files_changed) return null;
  return (
    <span>
      {plural(git.files_changed, 'file')}{' '}
      {git.additions !== undefined && <span className="good">+{git.additions}</span>}{' '}
      {git.deletions !== undefined && <span className="bad">−{git.deletions}</span>}
    </span>
  );
}

export function Tags({ task: { project, tags } }: { task: TaskRow }): ReactNode {
  const link = (filter: string, value: string): ReactNode => (
    <Link
      key={`${filter} ${value}`}
      href={`/?${new URLSearchParams({ [filter]: value })}`}
      className={`tag ${filter}-link`}
    >
      {value}
    </Link>
  );
  return [
    project && link('project', project),
    ...[...new Set(tags)].map((tag) => link('tag', tag)),
  ];
}
