import type { Task } from '@debrief/shared/client';
import { type ReactNode, useRef } from 'react';
import { Activity } from '../activity/Activity.tsx';
import { isRefusal } from '../data/api.ts';
import { useTask } from '../data/queries.ts';
import { maySteer, useSession } from '../data/session.ts';
import { DiffPanel } from '../diff/DiffPanel.tsx';
import { AnswerForm } from '../reply/AnswerForm.tsx';
import { followUpDrafts } from '../reply/drafts.ts';
import { FollowUpForm } from '../reply/FollowUpForm.tsx';
import { Loaded, NotFound } from '../ui/Loaded.tsx';
import { useTapGuard } from '../ui/steady.ts';
import { Age, Time } from '../ui/Time.tsx';
import { Title } from '../ui/Title.tsx';
import { AgentConfig } from './AgentConfig.tsx';
import { Tags } from './Badges.tsx';
import { Changes } from './Changes.tsx';
import { Evidence } from './Evidence.tsx';
import { History } from './History.tsx';
import { Landing } from './Landing.tsx';
import { NextTask } from './NextTask.tsx';
import { Overview } from './Overview.tsx';
import { Result } from './Result.tsx';
import { Runs } from './Runs.tsx';
import { Summary } from './Summary.tsx';

export function TaskPage({ id }: { id: string }): ReactNode {
  const query = useTask(id);
  const page = useRef<HTMLDivElement>(null);
  useTapGuard(page);
  if (isRefusal(query.error, 400, 404)) return <NotFound what="Task" />;
  return (
    <div className="page" ref={page}>
      <Loaded query={query}>{(task) => <Sections task={task} />}</Loaded>
    </div>
  );
}

function Sections({ task }: { task: Task }): ReactNode {
  const { question, expired_at } = task;
  const draft = followUpDrafts.useOne(task.id);
  const mayReply =
    maySteer(useSession(), task) && !expired_at && (!question || draft !== undefined);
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
      <Summary task={task} />
      <AgentConfig task={task} />
      <History task={task} />
      <Evidence task={task} />
      {expired_at ? (
        <p className="notice">
          Its work and output were removed on <Time at={expired_at} />, as{' '}
          <code>DEBRIEF_RETAIN_DAYS</code> asks.
        </p>
      ) : (
        <DiffPanel task={task} />
      )}
      {mayReply && (
        <section className="panel" aria-label="Reply">
          <FollowUpForm task={task} />
        </section>
      )}
      <Landing task={task} />
      <Result task={task} />
      {!expired_at && <Activity taskId={task.id} />}
      <Runs taskId={task.id} hasLogs={!expired_at} />
      <Changes taskId={task.id} />
    </>
  );
}

function Heading({ task }: { task: Task }): ReactNode {
  return (
    <header className="page-heading">
      <Title>{task.name}</Title>
      <div className="title-row">
        <h1>{task.name}</h1>
        <NextTask task={task} />
      </div>
      <p className="meta">
        <code>{task.id}</code>
        <span>
          Created <Age at={task.created_at} /> by {task.created_by}
        </span>
        <Tags task={task} />
      </p>
    </header>
  );
}
