import type { AgentInfo } from '@debrief/shared/client';
import { type ChangeEvent, createContext, type ReactNode, use } from 'react';
import type { Fault } from '../data/faults.ts';
import { type ControlProps, Field, TextArea } from '../ui/Form.tsx';
import { AGENT, type FormField, INSTRUCTIONS } from './fields.ts';
import type { FormView } from './form.ts';
import { OFF, ON } from './notations.ts';
import type { Texts } from './request.ts';

interface State {
  view: FormView;
  agents: AgentInfo[];
  texts: Texts;
  faults: Fault[];
  onType: (name: string, text: string) => void;
}

export const FormState = createContext<State | undefined>(undefined);

function useFormState(): State {
  const state = use(FormState);
  if (!state) throw new Error('A TaskField must be inside a FormState.');
  return state;
}

/** The field that a fault is about. It may name a part of one, such as `tags.2`. */
export function fieldOf({ field }: Fault, { fields }: FormView): string | undefined {
  return fields.findLast(({ name }) => `${field}.`.startsWith(`${name}.`))?.name;
}

/** Those of the fields that the form shows. */
export function FieldGrid({ fields }: { fields: FormField[] }): ReactNode {
  const { view } = useFormState();
  return (
    <div className="field-grid">
      {fields
        .filter((field) => view.fields.includes(field))
        .map((field) => (
          <TaskField key={field.name} field={field} />
        ))}
    </div>
  );
}

export function TaskField({ field }: { field: FormField }): ReactNode {
  const { view, faults } = useFormState();
  const { name, label, hint } = field;
  const fault =
    view.given[name] && view.unsupported.includes(name)
      ? `${view.type} cannot honour it. Remove it, or choose another agent`
      : faults.find((each) => fieldOf(each, view) === name)?.message;
  return (
    <Field label={label} hint={hint} error={fault && `${label}: ${fault}`}>
      {(control) => <Control field={field} {...control} />}
    </Field>
  );
}

function Control({ field, ...described }: ControlProps & { field: FormField }): ReactNode {
  const { view, agents, texts, onType } = useFormState();
  const { name, control } = field;
  const typed = texts[name];
  const usual = view.defaults[name] ?? '';
  const common = {
    ...described,
    name,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => onType(name, target.value),
  };

  if (control === 'checkbox') {
    return (
      <input
        {...common}
        type="checkbox"
        checked={(typed ?? usual) === ON}
        onChange={({ target }) => onType(name, target.checked ? ON : OFF)}
      />
    );
  }

  const choices = field === AGENT ? agents.map(({ type }) => type) : control;
  if (typeof choices === 'object') {
    const value = typed || usual;
    return (
      <select {...common} value={value}>
        {[...new Set([...choices, value])].map((choice) => (
          <option key={choice} value={choice}>
            {choice || 'By its address'}
          </option>
        ))}
      </select>
    );
  }

  // One that holds a value stays open, so that the value can be seen and removed.
  const disabled = view.unsupported.includes(name) && typed === undefined;
  const text = {
    ...common,
    disabled,
    value: typed ?? '',
    placeholder: disabled ? `Not for ${view.type}` : usual || field.placeholder,
  };
  if (field === INSTRUCTIONS) return <TextArea {...text} className="tall" rows={6} aria-required />;
  if (control === 'lines') return <TextArea {...text} rows={1} autoCapitalize="none" />;
  const type = control === 'time' ? 'datetime-local' : 'text';
  return <input {...text} type={type} autoCapitalize="none" autoComplete="off" />;
}
