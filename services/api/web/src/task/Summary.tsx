import type { Task } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { useRuns } from '../data/queries.ts';
import { Markdown } from '../ui/Markdown.tsx';
import { Panel } from '../ui/Panel.tsx';

export function Summary({ task: { id, summary } }: { task: Task }): ReactNode {
  const runs = useRuns(id).data?.filter(({ kind }) => kind === 'work') ?? [];
  if (!summary) return null;
  // A task keeps its last summary through later runs that write none.
  const author = runs.find((run) => run.summary === summary);
  const origin = author && author !== runs[0] && (
    <span className="small muted">From run {author.number}, not the latest</span>
  );
  return (
    <Panel title="Summary" aside={origin}>
      <div className="task-summary">
        <Markdown text={summary} />
      </div>
    </Panel>
  );
}
