import type { ReactNode } from 'react';

interface Props {
  legend: string;
  options: string[];
  chosen: string[];
  onChange: (chosen: string[]) => void;
  children?: ReactNode;
}

/** Checkboxes, of which any number can be ticked. */
export function Choices({ legend, options, chosen, onChange, children }: Props): ReactNode {
  return (
    <fieldset className="choices">
      <legend>{legend}</legend>
      {options.map((name) => (
        <label key={name} className="checkbox">
          <input
            type="checkbox"
            checked={chosen.includes(name)}
            onChange={({ target }) =>
              onChange(target.checked ? [...chosen, name] : chosen.filter((each) => each !== name))
            }
          />
          {name}
        </label>
      ))}
      {children}
    </fieldset>
  );
}
