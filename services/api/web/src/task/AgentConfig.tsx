import type { AgentChoice, Task, TaskRow } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { taskQuery } from '../data/queries.ts';
import { Fold } from '../ui/Fold.tsx';
import { formatCost, formatDuration, humanize, plural, STATUS_LABELS } from '../ui/format.ts';
import { Fact, Panel } from '../ui/Panel.tsx';
import { Output } from '../ui/Text.tsx';
import { Time } from '../ui/Time.tsx';
import { Attachments } from './Attachments.tsx';

const SHORT_TEXT = 600;
/** Each name takes a request, and a task may depend on a thousand others. */
const TASKS_NAMED = 25;

export function AgentConfig({ task }: { task: Task }): ReactNode {
  const { agent, repo, review, attachments = [], metadata = {} } = task;
  return (
    <Panel title="Agent Config">
      <dl className="facts">
        <Fact label="Instructions">{foldIfLong(task.instructions)}</Fact>
        <Fact label="Attachments">
          {attachments.length > 0 && <Attachments task={task} ids={attachments} />}
        </Fact>
        <Fact label="System prompt">{agent.system_prompt && foldIfLong(agent.system_prompt)}</Fact>
        <Fact label="Repository">
          {repo &&
            `${repo.url}${repo.ref ? ` at ${repo.ref}` : ''}${repo.push ? ', with push' : ''}`}
        </Fact>
        <Fact label="Branch">{repo?.branch}</Fact>
        <Fact label="Target">{repo?.target}</Fact>
        <Fact label="Pull request">{repo?.pull_request && `On ${repo.forge ?? 'github'}`}</Fact>
        <Fact label="Folder">{repo?.dir}</Fact>
        <Fact label="Setup">{task.setup && <code>{task.setup}</code>}</Fact>
        <Fact label="Verify">{task.verify && <code>{task.verify}</code>}</Fact>
        <Fact label="Protects">{task.protect?.join(', ')}</Fact>
        <Fact label="Reviewer">
          {review &&
            `${describeAgent({ ...review, type: review.type ?? agent.type })}, for up to ${plural(review.rounds, 'round')}`}
        </Fact>
        <Fact label="Review for">{review?.instructions && foldIfLong(review.instructions)}</Fact>
        <Fact label="Result schema">
          {task.result_schema !== undefined && (
            <Fold label="Show the schema">
              <Output text={JSON.stringify(task.result_schema, null, 2)} />
            </Fold>
          )}
        </Fact>
        <Fact label="Not before">{task.not_before && <Time at={task.not_before} />}</Fact>
        <Fact label="Needs">{task.needs?.join(', ')}</Fact>
        <Fact label="Sandbox">{describeSandbox(task.sandbox)}</Fact>
        <Fact label="Trusts">
          {task.trust_repo_config && "The repository's hooks and MCP servers"}
        </Fact>
        <Fact label="Secrets">{task.secrets?.join(', ')}</Fact>
        <Fact label="Allowed tools">{agent.allowed_tools?.join(', ')}</Fact>
        <Fact label="Fallback">{agent.fallback?.map(describeAgent).join(', ')}</Fact>
        <Fact label="Starts from">{task.start_from && linkTo(task.start_from)}</Fact>
        <Fact label="Depends on">
          {task.depends_on && <span className="actions">{task.depends_on.map(linkTo)}</span>}
        </Fact>
        <Fact label="Metadata">
          {Object.entries(metadata)
            .map(([key, value]) => `${key}: ${value}`)
            .join('\n')}
        </Fact>
      </dl>
      <dl className="figures">
        <Fact label="Agent">{agent.type}</Fact>
        <Fact label="Model">{agent.model}</Fact>
        <Fact label="Budget">{formatCost(agent.max_budget_usd)}</Fact>
        <Fact label="Max turns">{agent.max_turns}</Fact>
        <Fact label="Priority">{humanize(task.priority)}</Fact>
        <Fact label="Timeout">{formatDuration(task.timeout_seconds)}</Fact>
        <Fact label="Max attempts">{task.max_attempts}</Fact>
        <Fact label="Nudges">{task.nudges || undefined}</Fact>
        <Fact label="Auto-merge">
          {task.auto_merge && (task.touched_by_member ? 'Off, since a member steered it' : 'On')}
        </Fact>
        <Fact label="Verify retries">{task.verify && task.verify_retries}</Fact>
      </dl>
    </Panel>
  );
}

export function describeAgent({ type, model }: AgentChoice): string {
  return model ? `${type} (${model})` : type;
}

export function describeSandbox(sandbox: TaskRow['sandbox']): string | undefined {
  if (!sandbox) return undefined;
  const hosts = sandbox === true ? [] : (sandbox.allow_hosts ?? []);
  return `Reaches ${hosts.length > 0 ? `its model and ${hosts.join(', ')}` : 'only its model'}`;
}

function foldIfLong(text: string): ReactNode {
  if (text.length <= SHORT_TEXT) return text;
  return (
    <div className="long-text">
      <p>{text.slice(0, SHORT_TEXT)}…</p>
      <Fold label={`Show all ${plural(text.length, 'character')}`}>
        <Output text={text} />
      </Fold>
    </div>
  );
}

function linkTo(id: string, index = 0): ReactNode {
  return <TaskLink key={id} id={id} named={index < TASKS_NAMED} />;
}

function TaskLink({ id, named }: { id: string; named: boolean }): ReactNode {
  const { data: task } = useQuery({ ...taskQuery(id), enabled: named });
  return (
    <span>
      <Link href={`/tasks/${id}`}>{task?.name ?? id}</Link>
      {task && <span className="muted"> ({STATUS_LABELS[task.status].toLowerCase()})</span>}
    </span>
  );
}
