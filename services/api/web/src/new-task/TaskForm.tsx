import type { AgentInfo, Project } from '@debrief/shared/client';
import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import { Link } from 'wouter';
import { AttachButton, AttachedFiles, takingFiles } from '../attach/Attach.tsx';
import { areUploaded, type ChangeFiles } from '../attach/files.ts';
import { isRefusal } from '../data/api.ts';
import type { Fault } from '../data/faults.ts';
import { useSession } from '../data/session.ts';
import { Form } from '../ui/Form.tsx';
import { Problem } from '../ui/Loaded.tsx';
import { rememberProject, type TaskDraft, taskDrafts } from './draft.ts';
import { AGENT, BASICS, INSTRUCTIONS } from './fields.ts';
import { viewOf } from './form.ts';
import { MoreOptions } from './MoreOptions.tsx';
import { ProjectField } from './ProjectField.tsx';
import { FieldGrid, fieldOf, FormState, TaskField } from './TaskField.tsx';
import { useCreate } from './useCreate.ts';

export interface Choices {
  agents: AgentInfo[];
  projects: Project[];
}

interface Props extends Choices {
  /** The draft's. */
  id: string;
  /** What it holds until something is changed. */
  blank: TaskDraft;
}

export function TaskForm({ id, blank, agents, projects }: Props): ReactNode {
  const role = useSession()?.role;
  const stored = taskDrafts.useOne(id);
  const draft = stored ?? blank;
  const project = projects.find(({ name }) => name === draft.project);
  const view = viewOf(draft.texts, { role, agents, project });

  const form = useRef<HTMLFormElement>(null);
  const { send, sending, error, faults, keepFaults } = useCreate({ id, draft, view, form });
  const ready = !sending && areUploaded(draft.files);

  const edit = (change: (latest: TaskDraft) => Partial<TaskDraft>): void => {
    // The draft goes once its task is made, and would take the change with it.
    if (sending) return;
    const latest = taskDrafts.get(id) ?? blank;
    taskDrafts.set(id, { ...latest, ...change(latest) });
  };
  const changeFiles: ChangeFiles = (change) => edit(({ files }) => ({ files: change(files) }));

  const onType = (name: string, text: string): void => {
    edit(({ texts }) => ({ texts: { ...texts, [name]: text } }));
    keepFaults((fault) => name !== AGENT.name && fieldOf(fault, view) !== name);
  };
  const onProject = (name: string): void => {
    rememberProject(name);
    edit(() => ({ project: name }));
    keepFaults(() => false);
  };
  // Discard stands beside Create, so a slip of the finger can be taken back.
  const [discarded, setDiscarded] = useState<TaskDraft>();
  const discardOrRestore = (): void => {
    setDiscarded(stored);
    taskDrafts.set(id, stored ? undefined : discarded);
    keepFaults(() => false);
  };

  return (
    <Form
      ref={form}
      className="panel new-task"
      noValidate
      busy={!ready}
      onSend={send}
      onKeyDown={sendOnlyOnPurpose}
      {...takingFiles(changeFiles)}
    >
      <FormState value={{ view, agents, texts: draft.texts, faults, onType }}>
        <ProjectField projects={projects} name={draft.project} view={view} onChange={onProject} />
        <TaskField field={INSTRUCTIONS} />
        <AttachedFiles files={draft.files} onChange={changeFiles} />
        {!project && <FieldGrid fields={BASICS} />}
        <MoreOptions view={view} withBasics={project !== undefined} />
      </FormState>
      {view.warning && <p className="notice">{view.warning}</p>}
      <Refusal error={error} unplaced={faults.filter((fault) => !fieldOf(fault, view))} />
      <div className="send-row">
        <AttachButton onChange={changeFiles} />
        {(stored ?? discarded) && (
          <button
            type="button"
            className="button quiet"
            disabled={sending}
            onClick={discardOrRestore}
          >
            {stored ? 'Discard' : 'Undo'}
          </button>
        )}
        <button type="submit" className="button primary" disabled={!ready}>
          Create task
        </button>
      </div>
    </Form>
  );
}

/** What went wrong, other than what is said beside a field or a file. */
function Refusal({ error, unplaced }: { error: Error | null; unplaced: Fault[] }): ReactNode {
  if (isRefusal(error, 422)) {
    const earlier = /\b[0-9a-f]{16}\b/.exec(error?.message ?? '')?.[0];
    return (
      <p className="notice" role="alert">
        Your earlier try did <Link href={`/tasks/${earlier}`}>create a task</Link>, without the
        changes that you have made since. Press Create task again only if you want a second one.
      </p>
    );
  }
  if (error) return <Problem error={error} />;
  return unplaced.map(({ field, message }) => (
    <p key={field} className="problem" role="alert">
      {field}: {message}
    </p>
  ));
}

/** People press Enter to end a tag, and a task costs money. Ctrl+Enter and ⌘+Enter do send. */
function sendOnlyOnPurpose(event: KeyboardEvent<HTMLFormElement>): void {
  const { key, target, ctrlKey, metaKey, currentTarget } = event;
  const inControl = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  if (key !== 'Enter' || !inControl) return;
  event.preventDefault();
  if (ctrlKey || metaKey) currentTarget.requestSubmit();
}
