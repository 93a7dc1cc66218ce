import type { ReactNode } from 'react';
import { useMayStream } from '../data/tabs.ts';
import { Panel } from '../ui/Panel.tsx';
import { ActivityList } from './ActivityList.tsx';
import { useActivity } from './useActivity.ts';

export function Activity({ taskId }: { taskId: string }): ReactNode {
  const following = useMayStream();
  const rows = useActivity(taskId, following);
  const paused = !following && <span className="small muted">Paused until you use this tab</span>;
  return (
    <Panel title="Activity" aside={paused}>
      {(rows[0]?.key ?? 0) > 0 && (
        <p className="small muted">The start is no longer shown. Each run's log has all of it.</p>
      )}
      {rows.length > 0 ? (
        <ActivityList rows={rows} />
      ) : (
        <p className="muted">What the agent says and does appears here as it happens.</p>
      )}
    </Panel>
  );
}
