import type { Brief, Task } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Fact } from '../ui/Fact.tsx';
import { formatCost, humanize, STATUS_LABELS } from '../ui/format.ts';
import { Panel } from '../ui/Panel.tsx';
import { Time } from '../ui/Time.tsx';
import { Actions } from './Actions.tsx';
import { Evidence } from './Evidence.tsx';
import { explain, presentBrief } from './standing.ts';
import { VerdictMark } from './VerdictMark.tsx';

const SOURCES: Record<Brief['source'], string> = {
  facts: 'The facts of the run',
  agent: "The agent's own report",
  model: "A model's reading of the run",
  rules: "A guess, by rules, from the agent's last words",
};

export function Overview({ task }: { task: Task }): ReactNode {
  const brief = presentBrief(task);
  const headline = explain(task);
  const unlessSaid = (text: string | undefined): string | undefined =>
    text && !headline.includes(text) ? text : undefined;

  return (
    <Panel title="Overview">
      <div className="standing" aria-live="polite">
        <span className="status" data-status={task.status}>
          {STATUS_LABELS[task.status]}
        </span>
        <VerdictMark task={task} />
        <p>{headline}</p>
      </div>
      <dl className="facts">
        <Fact label="Error">{unlessSaid(task.error)}</Fact>
        <Fact label="Held until">{task.held_until && <Time at={task.held_until} />}</Fact>
        {brief && (
          <>
            <Fact label="Progress">{unlessSaid(brief.current_state)}</Fact>
            <Fact label="Blocked on">{unlessSaid(brief.blocked_on)}</Fact>
            <Fact label="Next step">{!task.question && brief.next_step}</Fact>
            <Fact label="Reason">{unlessSaid(brief.reason)}</Fact>
            <Evidence evidence={brief.evidence} />
            <Fact label="Source">{SOURCES[brief.source]}</Fact>
            <Fact label="Model error">{brief.model_error}</Fact>
          </>
        )}
      </dl>
      <dl className="figures">
        <Fact label="State">
          {humanize(task.state)}
          {task.state_reason && ` (${task.state_reason})`}
        </Fact>
        <Fact label="Stage">{brief && humanize(brief.stage)}</Fact>
        <Fact label="Cost">{formatCost(task.cost_usd)}</Fact>
        <Fact label="Updated">
          <Time at={task.updated_at} />
        </Fact>
      </dl>
      <Actions task={task} />
    </Panel>
  );
}
