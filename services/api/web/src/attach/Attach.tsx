import { formatBytes } from '@debrief/shared/task';
import { type ComponentProps, type ReactNode, useRef } from 'react';
import { attach, type ChangeFiles, type DraftFile, faultOf } from './files.ts';

function attachAll(files: FileList | null, change: ChangeFiles): void {
  for (const file of files ?? []) void attach(file, change);
}

/** The handlers with which a form takes files that are pasted or dropped on it. */
export function takingFiles(change: ChangeFiles): ComponentProps<'form'> {
  return {
    onPaste(event) {
      const { files, types } = event.clipboardData;
      // A spreadsheet puts a picture of the cells beside their text, and the text is what is meant.
      const isRichText = types.includes('text/html') && types.includes('text/plain');
      if (files.length === 0 || isRichText) return;
      event.preventDefault();
      attachAll(files, change);
    },
    onDragOver(event) {
      if (!event.dataTransfer.types.includes('Files')) return;
      event.preventDefault();
      event.currentTarget.toggleAttribute('data-dropping', true);
    },
    onDragLeave: ({ currentTarget }) => currentTarget.removeAttribute('data-dropping'),
    onDrop(event) {
      event.currentTarget.removeAttribute('data-dropping');
      if (event.dataTransfer.files.length > 0) event.preventDefault();
      attachAll(event.dataTransfer.files, change);
    },
  };
}

export function AttachButton({ onChange }: { onChange: ChangeFiles }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        className="button attach"
        title="You can also paste or drop files here"
        onClick={() => picker.current?.click()}
      >
        Attach files
      </button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          attachAll(target.files, onChange);
          // So that the same file can be picked again.
          target.value = '';
        }}
      />
    </>
  );
}

interface Props {
  files: DraftFile[];
  onChange: ChangeFiles;
}

export function AttachedFiles({ files, onChange }: Props): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul className="attached" aria-label="Attached files">
      {files.map((file) => {
        const { key, name, size, id } = file;
        const fault = faultOf(file);
        return (
          <li key={key}>
            <div>
              {name}{' '}
              <output className="small muted">
                {id || fault ? formatBytes(size) : 'Uploading…'}
              </output>
              {fault && (
                <p className="small bad" role="alert">
                  Not attached. {fault} Remove it to go on.
                </p>
              )}
            </div>
            <button
              type="button"
              className="button quiet"
              aria-label={`Remove ${name}`}
              onClick={() => onChange((all) => all.filter((other) => other.key !== key))}
            >
              Remove
            </button>
          </li>
        );
      })}
    </ul>
  );
}
