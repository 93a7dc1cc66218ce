import type { Role } from '@debrief/shared/client';
import { roleSchema } from '@debrief/shared/project';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { z } from 'zod';
import { api } from '../data/api.ts';
import { createDrafts } from '../data/drafts.ts';
import { faultsOf } from '../data/faults.ts';
import { projectsQuery } from '../data/queries.ts';
import { Choices } from '../ui/Choices.tsx';
import { Field, Form } from '../ui/Form.tsx';
import { humanize } from '../ui/format.ts';
import { Problem } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Secret } from './Secret.tsx';

const draftSchema = z.object({ name: z.string(), role: roleSchema, projects: z.array(z.string()) });
type Draft = z.infer<typeof draftSchema>;
const drafts = createDrafts('tokens', draftSchema);
const BLANK: Draft = { name: '', role: 'viewer', projects: [] };

const ROLES: Record<Role, string> = {
  viewer: 'Reads the tasks of its projects.',
  member: 'Also creates, answers and retries the sandboxed tasks of its projects.',
  admin: 'Does everything, in every project. That is a shell on the runners.',
};

export function NewToken({ onCreated }: { onCreated: () => unknown }): ReactNode {
  const draft = drafts.useOne('new') ?? BLANK;
  const change = (fields: Partial<Draft>): void => drafts.set('new', { ...draft, ...fields });
  const create = useMutation({
    mutationFn: () => api.createToken({ ...draft, name: draft.name.trim() }),
    onSuccess: () => drafts.set('new', undefined),
    // After a lost reply too: the token may exist, and must then be deleted and made again.
    onSettled: () => void onCreated(),
    // The reply holds the secret, which is kept no longer than it is on show.
    gcTime: 0,
  });
  if (create.data) return <Secret token={create.data} onDone={create.reset} />;

  const nameFault = faultsOf(create.error).find(({ field }) => field === 'name');
  return (
    <Panel title="New token">
      <Form className="stack" busy={create.isPending} onSend={() => create.mutate()}>
        <div className="field-grid">
          <Field
            label="Name"
            hint="Shown beside all that it does."
            error={nameFault && `Name: ${nameFault.message}`}
          >
            {(control) => (
              <input
                {...control}
                autoCapitalize="none"
                value={draft.name}
                onChange={(event) => change({ name: event.target.value })}
              />
            )}
          </Field>
          <Field label="Role" hint={ROLES[draft.role]}>
            {(control) => (
              <select
                {...control}
                value={draft.role}
                onChange={(event) => change({ role: roleSchema.parse(event.target.value) })}
              >
                {roleSchema.options.map((role) => (
                  <option key={role} value={role}>
                    {humanize(role)}
                  </option>
                ))}
              </select>
            )}
          </Field>
        </div>
        {draft.role !== 'admin' && (
          <ProjectChoice chosen={draft.projects} onChange={(projects) => change({ projects })} />
        )}
        {!nameFault && <Problem error={create.error} />}
        <div className="actions">
          <button type="submit" className="button primary" disabled={create.isPending}>
            Create token
          </button>
        </div>
      </Form>
    </Panel>
  );
}

interface ChoiceProps {
  chosen: string[];
  onChange: (chosen: string[]) => void;
}

function ProjectChoice({ chosen, onChange }: ChoiceProps): ReactNode {
  const stored = useQuery(projectsQuery).data?.map(({ name }) => name) ?? [];
  return (
    <Choices
      legend="Projects"
      options={[...new Set([...stored, ...chosen])]}
      chosen={chosen}
      onChange={onChange}
    >
      {chosen.length === 0 && <p className="small muted">With no project, it sees no task.</p>}
    </Choices>
  );
}
