import type { Outcome, Run } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { BASE } from '../data/base.ts';
import { useRuns } from '../data/queries.ts';
import { Fold } from '../ui/Fold.tsx';
import { formatCost, formatCount, formatDuration } from '../ui/format.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Time } from '../ui/Time.tsx';
import { describeAgent } from './AgentConfig.tsx';
import { VerifyResult } from './Evidence.tsx';

const OUTCOMES: Record<Outcome, string> = {
  completed: 'Ended normally',
  question: 'Stopped to ask',
  failed: 'Failed',
  incomplete: 'Cut short',
};

export function Runs({ taskId, hasLogs }: { taskId: string; hasLogs: boolean }): ReactNode {
  const query = useRuns(taskId);
  return (
    <Panel title="Runs">
      <Loaded query={query}>
        {(runs) =>
          runs.length === 0 ? (
            <p className="muted">No runner has taken this task yet.</p>
          ) : (
            <ul className="rows">
              {runs.map((run) => (
                <RunRow key={run.number} run={run}>
                  {hasLogs && <Logs taskId={taskId} run={run} />}
                </RunRow>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Logs({ taskId, run }: { taskId: string; run: Run }): ReactNode {
  const log = `${BASE}/api/tasks/${taskId}/log?run=${run.number}`;
  return (
    <p className="meta">
      <a href={log} download={`${taskId}-${run.number}.log`}>
        stdout
      </a>
      <a href={`${log}&stream=stderr`} download={`${taskId}-${run.number}.stderr.log`}>
        stderr
      </a>
    </p>
  );
}

function RunRow({ run, children }: { run: Run; children: ReactNode }): ReactNode {
  return (
    <li>
      <div className="spread">
        <p>
          <strong>
            Run {run.number}
            {run.kind !== 'work' && ` (${run.kind})`}
          </strong>{' '}
          <span className={run.outcome === 'failed' ? 'bad' : 'muted'}>
            {run.outcome ? OUTCOMES[run.outcome] : 'In progress'}
            {run.reason && ` (${run.reason})`}
          </span>
        </p>
        {children}
      </div>
      <p className="meta">
        <Time at={run.started_at} />
        {figuresOf(run).map((figure) => (
          <span key={figure}>{figure}</span>
        ))}
      </p>
      {run.error && <p className="as-typed">{run.error}</p>}
      {run.summary && (
        <Fold label="Its summary">
          <Markdown text={run.summary} />
        </Fold>
      )}
      {run.verify && <VerifyResult verify={run.verify} />}
    </li>
  );
}

function figuresOf({
  agent,
  model,
  runner,
  sandboxed,
  started_at,
  ended_at,
  cost_usd,
  tokens,
}: Run): string[] {
  return [
    ended_at && formatDuration((Date.parse(ended_at) - Date.parse(started_at)) / 1000),
    `${describeAgent({ type: agent, model })} on ${runner}${sandboxed ? ', in a sandbox' : ''}`,
    formatCost(cost_usd),
    tokens && `${formatCount(tokens.input)} tokens in, ${formatCount(tokens.output)} out`,
  ].filter((figure) => figure !== undefined);
}
