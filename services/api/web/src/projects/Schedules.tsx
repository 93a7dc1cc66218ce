import type { ReactNode } from 'react';
import type { Fault } from '../data/faults.ts';
import { Panel } from '../ui/Panel.tsx';
import type { Edits } from './edits.ts';
import { SettingFields } from './SettingFields.tsx';
import { SCHEDULE_SETTINGS } from './settings.ts';

interface Props {
  schedules: Edits[];
  /** Those of the whole project. */
  faults: Fault[];
  onChange: (schedules: Edits[]) => void;
}

export function Schedules({ schedules, faults, onChange }: Props): ReactNode {
  const add = (
    <button
      type="button"
      className="button"
      onClick={() => onChange([...schedules, { stored: {}, typed: {} }])}
    >
      Add a schedule
    </button>
  );
  return (
    <Panel title="Schedules" aside={add}>
      {schedules.length === 0 && (
        <p className="muted">None. A schedule creates a task at set times, such as each night.</p>
      )}
      {schedules.map((edits, index) => (
        <fieldset key={index} className="inset stack" aria-label={`Schedule ${index + 1}`}>
          <SettingFields
            all={SCHEDULE_SETTINGS}
            edits={edits}
            faults={faultsUnder(`schedules.${index}.`, faults)}
            onChange={(typed) => onChange(schedules.with(index, { ...edits, typed }))}
          />
          <div className="actions">
            <button
              type="button"
              className="button"
              onClick={() => onChange(schedules.toSpliced(index, 1))}
            >
              Remove this schedule
            </button>
          </div>
        </fieldset>
      ))}
    </Panel>
  );
}

function faultsUnder(prefix: string, faults: Fault[]): Fault[] {
  return faults
    .filter(({ field }) => field.startsWith(prefix))
    .map((fault) => ({ ...fault, field: fault.field.slice(prefix.length) }));
}
