import type { ReactNode } from 'react';
import { useRuns } from '../data/queries.ts';
import { useMayStream } from '../data/tabs.ts';
import { Panel } from '../ui/Panel.tsx';
import { ActivityList } from './ActivityList.tsx';
import { useActivity } from './useActivity.ts';

export function Activity({ taskId }: { taskId: string }): ReactNode {
  const following = useMayStream();
  const rows = useActivity(taskId, following);
  const runs = useRuns(taskId).data ?? [];
  const plainRuns = runs.filter(({ format }) => format === 'text').map(({ number }) => number);
  const paused = !following && <span className="small muted">Paused until you use this tab</span>;
  return (
    <Panel title="Activity" aside={paused}>
      {(rows[0]?.key ?? 0) > 0 && (
        <p className="small muted">The start is no longer shown. Each run's log has all of it.</p>
      )}
      {rows.length > 0 ? (
        <ActivityList rows={rows} plainRuns={plainRuns} />
      ) : (
        <p className="muted">What the agent says and does appears here as it happens.</p>
      )}
    </Panel>
  );
}
