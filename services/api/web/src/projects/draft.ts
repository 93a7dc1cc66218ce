// What has been typed in a project's form, and how it is stored.
import type { Project } from '@debrief/shared/client';
import { nameSchema } from '@debrief/shared/project';
import { z } from 'zod';
import { api } from '../data/api.ts';
import { createDrafts } from '../data/drafts.ts';
import { FaultsError } from '../data/faults.ts';
import { applyEdits, type Edits } from './edits.ts';
import { PROJECT_SETTINGS, SCHEDULE_SETTINGS } from './settings.ts';

const typedSchema = z.record(z.string(), z.string());
const draftSchema = z.object({
  typed: typedSchema,
  /** All of them, once one has been added, changed or removed. */
  schedules: z
    .array(z.object({ stored: z.record(z.string(), z.unknown()), typed: typedSchema }))
    .optional(),
});
export type Draft = z.infer<typeof draftSchema>;

/** Under the project's name, which is empty for a new one. */
export const projectDrafts = createDrafts('projects', draftSchema);

export function schedulesOf(draft: Draft, project: Project | undefined): Edits[] {
  return draft.schedules ?? project?.schedules?.map((stored) => ({ stored, typed: {} })) ?? [];
}

/** Lays the draft over the project as it is now, so a colleague's change to another field is kept. */
export async function saveProject(existing: string | undefined, draft: Draft): Promise<Project> {
  const name = existing ?? (await readNewName(draft));
  const stored = existing ? await api.getProject(name) : { name };
  const { fields, faults } = applyEdits(PROJECT_SETTINGS, { stored, typed: draft.typed });
  const schedules = draft.schedules?.map((edits, index) => {
    const schedule = applyEdits(SCHEDULE_SETTINGS, edits);
    for (const { field, message } of schedule.faults) {
      faults.push({ field: `schedules.${index}.${field}`, message });
    }
    return { task: {}, ...schedule.fields };
  });
  if (faults.length > 0) throw new FaultsError(faults);
  const project: object = { ...fields, ...(schedules && { schedules }) };
  return api.putProject(name, project, { credentials: 'keep' });
}

async function readNewName({ typed }: Draft): Promise<string> {
  const name = typed.name?.trim() ?? '';
  // The API would replace it without a word.
  const taken = (await api.listProjects()).data.some((project) => project.name === name);
  const message = taken
    ? `a project is already called ${name}. Choose another name, or edit that one`
    : nameSchema.safeParse(name).error?.issues[0]?.message;
  if (message) throw new FaultsError([{ field: 'name', message }]);
  return name;
}
