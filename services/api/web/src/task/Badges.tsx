import type { TaskRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { currentBrief } from './explain.ts';

/** Shown beside a status that a person pinned, or that the rules guessed. */
export function VerdictBadge({ task }: { task: TaskRow }): ReactNode {
  if (task.pin) return <span className="badge">Pinned</span>;
  if (currentBrief(task)?.source !== 'rules') return null;
  return (
    <span className="badge" title="Read by rules from the agent's last words">
      Guess
    </span>
  );
}

export function Tags({ tags = [] }: { tags?: string[] }): ReactNode {
  return [...new Set(tags)].map((tag) => (
    <Link key={tag} href={`/?${new URLSearchParams({ tag })}`} className="tag">
      {tag}
    </Link>
  ));
}
