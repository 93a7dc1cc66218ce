import type { QuestionItem } from '@debrief/shared/client';
import { type ReactNode, useId } from 'react';
import { TextArea } from '../ui/Form.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import type { Part } from './drafts.ts';

/** On a card, a longer question scrolls, so the keyboard must reach it. */
const LONG_QUESTION = 600;

interface Props {
  item: QuestionItem;
  part: Part;
  /** Whether an option stays pressed until the form is sent. */
  toggles: boolean;
  busy: boolean;
  onPick: (label: string) => void;
  onType: (text: string) => void;
}

export function QuestionPart({ item, part, toggles, busy, onPick, onType }: Props): ReactNode {
  const id = useId();
  const hasOptions = item.options.length > 0;
  return (
    <fieldset className="question-part" aria-labelledby={id}>
      <div
        id={id}
        className="question-text"
        // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex
        tabIndex={item.question.length > LONG_QUESTION ? 0 : undefined}
      >
        <Markdown text={item.question} />
      </div>
      {item.multi_select && <p className="small muted">Choose all that apply.</p>}
      {hasOptions && (
        <div className="options">
          {item.options.map(({ label, description }, index) => (
            <button
              key={index}
              type="button"
              className="button option"
              aria-label={label}
              aria-describedby={description && `${id}-${index}`}
              aria-pressed={toggles ? part.picked.includes(label) : undefined}
              disabled={busy}
              onClick={() => onPick(label)}
            >
              <span>{label}</span>
              {description && <small id={`${id}-${index}`}>{description}</small>}
            </button>
          ))}
        </div>
      )}
      <TextArea
        aria-label="Your answer"
        placeholder={
          hasOptions ? 'Add to an option, or write your own answer' : 'Write your answer'
        }
        rows={1}
        readOnly={busy}
        value={part.text}
        onChange={(event) => onType(event.target.value)}
      />
    </fieldset>
  );
}

/** A question and its options, where they cannot be chosen. */
export function AskedPart({ item }: { item: QuestionItem }): ReactNode {
  return (
    <div className="question-part">
      <Markdown text={item.question} />
      {item.options.length > 0 && (
        <ul className="offered" aria-label="Options">
          {item.options.map(({ label, description }, index) => (
            <li key={index}>
              {label}
              {description && <span className="muted"> · {description}</span>}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
