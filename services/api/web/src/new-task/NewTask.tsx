import type { Attachment, Project, Task } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { api } from '../data/api.ts';
import { agentsQuery, projectsQuery } from '../data/queries.ts';
import { useSession } from '../data/session.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Title } from '../ui/Title.tsx';
import { recallProject, type TaskDraft } from './draft.ts';
import { type Setting, viewOf } from './form.ts';
import { copyOf } from './request.ts';
import { type Choices, TaskForm } from './TaskForm.tsx';

/** `/new?project=NAME` starts from that project, and `/new?from=ID` from a copy of that task. */
export default function NewTask(): ReactNode {
  const agents = useQuery(agentsQuery);
  const projects = useQuery(projectsQuery);
  return (
    <div className="page">
      <Title>New task</Title>
      <h1>New task</h1>
      <Loaded query={agents}>
        {(known) => (
          <Loaded query={projects}>{(own) => <Start agents={known} projects={own} />}</Loaded>
        )}
      </Loaded>
    </div>
  );
}

function Start(choices: Choices): ReactNode {
  const role = useSession()?.role;
  const [search] = useSearchParams();
  const from = search.get('from');
  if (role === 'viewer') {
    return <p className="panel">Your token can only read. Ask an admin for a member's token.</p>;
  }
  if (role === 'member' && choices.projects.length === 0) {
    return <p className="panel">A member's tasks belong to a project. Ask an admin for one.</p>;
  }
  if (from) return <Copy key={from} id={from} {...choices} />;

  const names = choices.projects.map(({ name }) => name);
  const offered = role === 'admin' ? [...names, ''] : names;
  const named = search.get('project');
  const wanted = [named, recallProject(), offered[0]];
  const project = wanted.find((name) => offered.some((each) => each === name)) ?? '';
  const id = named ? `project ${named}` : '';
  return <TaskForm key={id} id={id} blank={{ project, texts: {}, files: [] }} {...choices} />;
}

function Copy({ id, ...choices }: Choices & { id: string }): ReactNode {
  const role = useSession()?.role;
  const original = useQuery({
    queryKey: ['original', id],
    queryFn: () => Promise.all([api.getTask(id), api.listAttachments(id)]),
  });
  return (
    <Loaded query={original}>
      {([task, files]) => (
        <>
          <p className="muted">
            A copy of <Link href={`/tasks/${id}`}>{task.name}</Link>. It starts afresh, on a branch
            of its own.
          </p>
          <TaskForm id={id} blank={draftOf(task, files.data, { ...choices, role })} {...choices} />
        </>
      )}
    </Loaded>
  );
}

function draftOf(
  task: Task,
  files: Attachment[],
  { projects, ...setting }: Omit<Setting, 'project'> & { projects: Project[] },
): TaskDraft {
  const project = projects.find(({ name }) => name === task.project);
  const decisive = { 'agent.type': task.agent.type };
  const texts = copyOf(task, viewOf(decisive, { ...setting, project }).defaults);
  const own = files.filter(({ id }) => task.attachments?.includes(id));
  const areProjects = own.every(({ id }) => project?.defaults?.attachments?.includes(id));
  return {
    project: task.project ?? '',
    texts: { ...texts, ...decisive },
    files: areProjects ? [] : own.map((file) => ({ ...file, key: file.id })),
  };
}
