import type { Brief, Task } from '@debrief/shared/client';
import { labelOfError } from '@debrief/shared/fleet';
import type { ReactNode } from 'react';
import { formatCost, humanize, STATUS_LABELS } from '../ui/format.ts';
import { Fact, Panel } from '../ui/Panel.tsx';
import { Sentence } from '../ui/Text.tsx';
import { Time } from '../ui/Time.tsx';
import { Actions } from './Actions.tsx';
import { LandingBadge, VerdictBadge } from './Badges.tsx';
import { currentBrief, failureOf, useExplanation } from './explain.ts';
import { Progress } from './Progress.tsx';

const SOURCES: Record<Brief['source'], string> = {
  facts: 'The facts of the run',
  agent: "The agent's own report",
  model: "A model's reading of the run",
  rules: "A guess, by rules, from the agent's last words",
};

export function Overview({ task }: { task: Task }): ReactNode {
  const brief = currentBrief(task);
  const failure = failureOf(task);
  const headline = useExplanation(task);
  const unlessSaid = (text: string | undefined): ReactNode =>
    text && !headline.includes(text) && <Sentence text={text} />;
  // Without a model or a fact to go on, a brief's account of the work is the summary's opening.
  const repeatsSummary = task.summary && (brief?.source === 'agent' || brief?.source === 'rules');

  return (
    <Panel title="Overview">
      <div className="standing" aria-live="polite">
        <span className="status" data-status={task.status}>
          {STATUS_LABELS[task.status]}
        </span>
        <VerdictBadge task={task} />
        <LandingBadge task={task} />
        <p>
          <Sentence text={headline} />
        </p>
      </div>
      {failure && <p className="failing-line">{failure}</p>}
      <Progress task={task} />
      <dl className="facts">
        <Fact label={labelOfError(task)}>
          {task.state_reason !== 'scheduled' && unlessSaid(task.error)}
        </Fact>
        <Fact label="Held until">{task.held_until && <Time at={task.held_until} />}</Fact>
        {brief && (
          <>
            <Fact label="Progress">
              {!task.question && !repeatsSummary && unlessSaid(brief.current_state)}
            </Fact>
            <Fact label="Blocked on">{task.pin && brief.blocked_on}</Fact>
            <Fact label="Next step">{!task.question && unlessSaid(brief.next_step)}</Fact>
            <Fact label="Reason">{unlessSaid(brief.reason)}</Fact>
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
