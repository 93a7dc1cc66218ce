import type { Task } from '@debrief/shared/client';
import { changesSchema, prioritySchema } from '@debrief/shared/task';
import type { ChangeEvent, ReactNode } from 'react';
import { z } from 'zod';
import { api } from '../data/api.ts';
import { createDrafts } from '../data/drafts.ts';
import { FaultsError } from '../data/faults.ts';
import { useTaskAction } from '../data/refresh.ts';
import { FIELDS } from '../new-task/fields.ts';
import { type Texts, toRequest, toTexts } from '../new-task/request.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { Field } from '../ui/Form.tsx';

const drafts = createDrafts('edits', z.record(z.string(), z.string()));

/** Only what was typed in is sent, so a colleague's change to another field is kept. */
async function saveEdits(id: string, typed: Texts): Promise<Task> {
  const emptied = typed.tags === undefined ? {} : { tags: [] };
  const { request, faults } = toRequest(changesSchema, FIELDS, typed, emptied);
  if (typed.name?.trim() === '') faults.push({ field: 'name', message: 'is required' });
  if (!request || faults.length > 0) throw new FaultsError(faults);
  return api.changeTask(id, request);
}

export function EditDialog({ task, onClose }: { task: Task; onClose: () => void }): ReactNode {
  const { id } = task;
  const typed = drafts.useOne(id) ?? {};
  const texts = { ...toTexts(task), ...typed };
  const save = useTaskAction(id, {
    mutationFn: () => saveEdits(id, typed),
    onSuccess() {
      drafts.set(id, undefined);
      onClose();
    },
  });
  const bind = (name: string): object => ({
    value: texts[name],
    onChange: ({ target }: ChangeEvent<{ value: string }>) =>
      drafts.set(id, { ...typed, [name]: target.value }),
  });

  return (
    <Confirm
      title="Edit this task"
      action="Save"
      request={save}
      onConfirm={() => save.mutate()}
      onClose={onClose}
    >
      <Field label="Name">{(control) => <input {...control} {...bind('name')} />}</Field>
      <Field label="Tags" hint="Separated by commas.">
        {(control) => <input {...control} {...bind('tags')} autoCapitalize="none" />}
      </Field>
      <Field label="Priority">
        {(control) => (
          <select {...control} {...bind('priority')}>
            {prioritySchema.options.map((priority) => (
              <option key={priority}>{priority}</option>
            ))}
          </select>
        )}
      </Field>
    </Confirm>
  );
}
