import type { Task } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { Activity } from '../activity/Activity.tsx';
import { isRefusal } from '../data/api.ts';
import { useTask } from '../data/queries.ts';
import { DiffPanel } from '../diff/DiffPanel.tsx';
import { AnswerForm } from '../reply/AnswerForm.tsx';
import { FollowUpForm } from '../reply/FollowUpForm.tsx';
import { Loaded, NotFound } from '../ui/Loaded.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Age } from '../ui/Time.tsx';
import { Title } from '../ui/Title.tsx';
import { AgentConfig } from './AgentConfig.tsx';
import { Tags } from './Badges.tsx';
import { History } from './History.tsx';
import { Overview } from './Overview.tsx';
import { Runs } from './Runs.tsx';

export function TaskPage({ id }: { id: string }): ReactNode {
  const query = useTask(id);
  if (isRefusal(query.error, 400, 404)) return <NotFound what="Task" />;
  return (
    <div className="page">
      <Loaded query={query}>{(task) => <Sections task={task} />}</Loaded>
    </div>
  );
}

function Sections({ task }: { task: Task }): ReactNode {
  const { question, summary, interactions = [] } = task;
  return (
    <>
      <Heading task={task} />
      {question && (
        <section className="panel open-question" aria-label="Open question">
          <p className="eyebrow">The agent asks</p>
          <AnswerForm key={question.id} task={task} question={question} />
        </section>
      )}
      <Overview task={task} />
      {summary && (
        <Panel title="Summary">
          <div className="task-summary">
            <Markdown text={summary} />
          </div>
        </Panel>
      )}
      <AgentConfig task={task} />
      {interactions.length > 0 && <History interactions={interactions} />}
      {!question && (
        <section className="panel" aria-label="Reply">
          <FollowUpForm task={task} />
        </section>
      )}
      <Activity taskId={task.id} />
      <DiffPanel task={task} />
      <Runs taskId={task.id} />
    </>
  );
}

function Heading({ task }: { task: Task }): ReactNode {
  return (
    <header className="page-heading">
      <Title>{task.name}</Title>
      <h1>{task.name}</h1>
      <p className="meta">
        <code>{task.id}</code>
        <span>
          Created <Age at={task.created_at} /> by {task.created_by}
        </span>
        <Tags tags={task.tags} />
      </p>
    </header>
  );
}
