import { type ReactNode, useState } from 'react';
import { BASICS, GROUPS } from './fields.ts';
import type { FormView } from './form.ts';
import { FieldGrid } from './TaskField.tsx';

/** While it is folded, its label names each field that is set, so that none is sent unseen. */
export function MoreOptions({
  view,
  withBasics,
}: {
  view: FormView;
  withBasics: boolean;
}): ReactNode {
  const groups = Object.entries(GROUPS).filter(([, fields]) =>
    fields.some((field) => view.fields.includes(field)),
  );
  const folded = [...(withBasics ? BASICS : []), ...groups.flatMap(([, fields]) => fields)];
  const set = folded.filter(({ name }) => name in view.given).map(({ label }) => label);
  const [open, setOpen] = useState(set.length > 0);
  return (
    <details
      className="more-fields"
      open={open}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <span>More options</span>
        {!open && set.length > 0 && <span className="small muted">Set: {set.join(', ')}</span>}
      </summary>
      <div className="stack">
        {withBasics && <FieldGrid fields={BASICS} />}
        {groups.map(([title, fields]) => (
          <div key={title} className="stack field-group">
            <h2>{title}</h2>
            <FieldGrid fields={fields} />
          </div>
        ))}
      </div>
    </details>
  );
}
