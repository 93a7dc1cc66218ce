import type { Problem } from '@debrief/shared/client';
import { type ComponentProps, createContext, type ReactNode, use } from 'react';
import { type ControlProps, Field } from '../ui/Form.tsx';

export const FieldErrors = createContext<Problem['errors']>(undefined);

interface Props extends Omit<ComponentProps<'input'>, 'children'> {
  /** The API's name for the field. */
  name: string;
  label: string;
  hint?: string;
  /** A control other than a one-line input. */
  children?: (control: ControlProps & { name: string }) => ReactNode;
}

/** Shows the API's complaint about the field, or about a part of it such as `tags.2`. */
export function TaskField({ name, label, hint, children, ...input }: Props): ReactNode {
  const error = use(FieldErrors)?.find(({ field }) => `${field}.`.startsWith(`${name}.`));
  return (
    <Field label={label} hint={hint} error={error && `${label}: ${error.message}`}>
      {(control) =>
        children?.({ ...control, name }) ?? (
          <input {...control} {...input} name={name} autoCapitalize="none" />
        )
      }
    </Field>
  );
}
