import type { ChangeEvent, ReactNode } from 'react';
import type { Fault } from '../data/faults.ts';
import { Field, TextArea } from '../ui/Form.tsx';
import { type Edits, settingAt, shownSettings, textOf } from './edits.ts';
import type { Setting } from './settings.ts';

interface Props {
  /** Every setting of what is being edited. */
  all: Setting[];
  /** Those to show here. */
  settings?: Setting[];
  edits: Edits;
  faults: Fault[];
  onChange: (typed: Edits['typed']) => void;
}

export function SettingFields({ all, settings = all, edits, faults, onChange }: Props): ReactNode {
  const shown = shownSettings(all, edits);
  const errorOf = (setting: Setting): string | undefined => {
    const fault = faults.find(({ field }) => settingAt(field, shown) === setting);
    const inner = setting.kind === 'rest' && fault?.field.slice(setting.path.length + 1);
    return fault && [setting.label, inner, fault.message].filter(Boolean).join(': ');
  };
  return (
    <div className="field-grid settings">
      {settings
        .filter((setting) => shown.includes(setting))
        .map((setting) => (
          <SettingField
            key={setting.path}
            setting={setting}
            text={textOf(setting, all, edits)}
            error={errorOf(setting)}
            onType={(text) => onChange({ ...edits.typed, [setting.path]: text })}
          />
        ))}
    </div>
  );
}

interface FieldProps {
  setting: Setting;
  text: string;
  error?: string;
  onType: (text: string) => void;
}

function SettingField({ setting, text, error, onType }: FieldProps): ReactNode {
  const { label, hint, kind } = setting;
  const typing = {
    value: text,
    autoCapitalize: 'none',
    spellCheck: false,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => onType(target.value),
  };
  return (
    <div data-kind={kind}>
      <Field label={label} hint={hint} error={error}>
        {(control) => {
          switch (kind) {
            case 'switch':
              return (
                <input
                  {...control}
                  type="checkbox"
                  checked={text !== ''}
                  onChange={({ target }) => onType(target.checked ? 'on' : '')}
                />
              );
            case 'line':
              return <input {...control} {...typing} />;
            case 'number':
            case 'dollars':
              return <input {...control} {...typing} inputMode="decimal" />;
            default:
              return <TextArea {...control} {...typing} rows={kind === 'rest' ? 2 : 1} />;
          }
        }}
      </Field>
    </div>
  );
}
