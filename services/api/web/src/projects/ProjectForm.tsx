import type { Project } from '@debrief/shared/client';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { api, queryClient } from '../data/api.ts';
import { faultsOf } from '../data/faults.ts';
import { projectsQuery } from '../data/queries.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { Form } from '../ui/Form.tsx';
import { Loaded, NotFound, Problem } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Title } from '../ui/Title.tsx';
import { type Draft, projectDrafts, saveProject, schedulesOf } from './draft.ts';
import { settingAt } from './edits.ts';
import { Schedules } from './Schedules.tsx';
import { SettingFields } from './SettingFields.tsx';
import { PROJECT_SETTINGS, SECTIONS, type Setting } from './settings.ts';

const NAME: Setting = {
  path: 'name',
  label: 'Name',
  kind: 'line',
  hint: 'It cannot be changed later.',
};

/** With no name, it creates one. */
export default function ProjectPage({ name }: { name?: string }): ReactNode {
  const query = useQuery(projectsQuery);
  if (name === undefined) return <ProjectForm />;
  return (
    <Loaded query={query}>
      {(projects) => {
        const project = projects.find((each) => each.name === name);
        return project ? <ProjectForm key={name} project={project} /> : <NotFound what="Project" />;
      }}
    </Loaded>
  );
}

function ProjectForm({ project }: { project?: Project }): ReactNode {
  const id = project?.name ?? '';
  const [, navigate] = useLocation();
  const unsaved = projectDrafts.useOne(id);
  const draft = unsaved ?? { typed: {}, seen: project };
  const change = (part: Partial<Draft>): void => projectDrafts.set(id, { ...draft, ...part });
  const leave = async (): Promise<void> => {
    await queryClient.invalidateQueries({ queryKey: projectsQuery.queryKey });
    projectDrafts.set(id, undefined);
    navigate('/projects');
  };
  const save = useMutation({
    mutationFn: () => saveProject(project?.name, draft),
    onSuccess: leave,
  });

  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [save.error]);

  const faults = faultsOf(save.error);
  const eachHasField = faults.every(
    ({ field }) => settingAt(field, [NAME, ...PROJECT_SETTINGS]) ?? /^schedules\.\d+\./.test(field),
  );
  const fields = {
    edits: { stored: project ?? {}, typed: draft.typed },
    faults,
    onChange: (typed: Draft['typed']) => change({ typed }),
  };
  const title = project ? `Project ${project.name}` : 'New project';
  return (
    <div className="page">
      <Title>{title}</Title>
      <header className="spread">
        <h1>{title}</h1>
        {project && <DeleteButton name={project.name} onDeleted={leave} />}
      </header>
      <p className="muted">New tasks start from these settings. Existing tasks keep their own.</p>
      <Form ref={form} className="stack" busy={save.isPending} onSend={() => save.mutate()}>
        {!project && (
          <div className="panel">
            <SettingFields {...fields} all={[NAME]} />
          </div>
        )}
        {Object.entries(SECTIONS).map(([section, settings]) => (
          <Panel key={section} title={section}>
            <SettingFields {...fields} all={PROJECT_SETTINGS} settings={settings} />
          </Panel>
        ))}
        <Schedules
          schedules={schedulesOf(draft, project)}
          faults={faults}
          onChange={(schedules) => change({ schedules })}
        />
        <div className="save-bar actions">
          {!(faults.length > 0 && eachHasField) && <Problem error={save.error} />}
          <button type="submit" className="button primary" disabled={save.isPending}>
            {project ? 'Save project' : 'Create project'}
          </button>
          {unsaved && <DiscardButton onDiscard={leave} />}
        </div>
      </Form>
    </div>
  );
}

function DiscardButton({ onDiscard }: { onDiscard: () => unknown }): ReactNode {
  return (
    <button type="button" className="button quiet" onClick={onDiscard}>
      Discard changes
    </button>
  );
}

function DeleteButton({ name, onDeleted }: { name: string; onDeleted: () => unknown }): ReactNode {
  const [asking, setAsking] = useState(false);
  const remove = useMutation({ mutationFn: () => api.deleteProject(name), onSuccess: onDeleted });
  return (
    <>
      <button type="button" className="button" onClick={() => setAsking(true)}>
        Delete
      </button>
      {asking && (
        <Confirm
          title={`Delete the project ${name}?`}
          action="Delete project"
          danger
          request={remove}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>It takes no new tasks, and its schedules stop. The tasks that it has are kept.</p>
        </Confirm>
      )}
    </>
  );
}
