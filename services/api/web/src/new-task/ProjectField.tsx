import type { Project } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { useIsAdmin } from '../data/session.ts';
import { Field } from '../ui/Form.tsx';
import type { FormView } from './form.ts';
import { ON } from './notations.ts';

interface Props {
  projects: Project[];
  /** Empty for none. */
  name: string;
  view: FormView;
  onChange: (name: string) => void;
}

export function ProjectField({ projects, name, view, onChange }: Props): ReactNode {
  const admin = useIsAdmin();
  if (projects.length === 0 && !name) return null;
  const names = projects.map((project) => project.name);
  const gone = name !== '' && !names.includes(name);
  return (
    <Field
      label="Project"
      hint={name && describe(view)}
      error={gone ? `There is no project ${name} any more. Choose another.` : undefined}
    >
      {(control) => (
        <select
          {...control}
          name="project"
          value={name}
          onChange={({ target }) => onChange(target.value)}
        >
          {(gone ? [name, ...names] : names).map((each) => (
            <option key={each}>{each}</option>
          ))}
          {admin && <option value="">No project</option>}
        </select>
      )}
    </Field>
  );
}

/** What the task will come to, in one line. */
function describe({ type, defaults, given }: FormView): string {
  const texts = { ...defaults, ...given };
  return [
    texts['repo.url'] ? `${type} in ${texts['repo.url']}` : type,
    texts.verify && `checked by ${texts.verify}`,
    texts.review === ON && 'reviewed',
    texts.sandbox === ON && 'sandboxed',
    texts['repo.pull_request'] === ON && 'opens a pull request',
    texts.auto_merge === ON && 'may merge by itself',
  ]
    .filter(Boolean)
    .join(' · ');
}
