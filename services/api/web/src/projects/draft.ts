// What has been typed in a project's form, and how it is stored.
import type { Project } from '@debrief/shared/client';
import { nameSchema } from '@debrief/shared/project';
import { z } from 'zod';
import { api, isRefusal } from '../data/api.ts';
import { createDrafts } from '../data/drafts.ts';
import { type Fault, FaultsError } from '../data/faults.ts';
import { applyEdits, type Edits, type Fields, textOf } from './edits.ts';
import { PROJECT_SETTINGS, SCHEDULE_SETTINGS } from './settings.ts';

const ATTEMPTS = 3;

const typedSchema = z.record(z.string(), z.string());
const draftSchema = z.object({
  typed: typedSchema,
  /** The project as its editor last knew it, so that a colleague's later change can be told. */
  seen: z.record(z.string(), z.unknown()).optional(),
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

export function saveProject(existing: string | undefined, draft: Draft): Promise<Project> {
  return existing ? editProject(existing, draft) : createProject(draft);
}

async function createProject(draft: Draft): Promise<Project> {
  const name = draft.typed.name?.trim() ?? '';
  const refuse = (message: string): Error => new FaultsError([{ field: 'name', message }]);
  const [issue] = nameSchema.safeParse(name).error?.issues ?? [];
  if (issue) throw refuse(issue.message);
  try {
    return await api.putProject(name, applyDraft(draft, { name }), { ifNoneMatch: '*' });
  } catch (error) {
    if (!isRefusal(error, 412)) throw error;
    throw refuse(`a project is already called ${name}. Choose another name, or edit that one`);
  }
}

/** Lays the draft over the project as it is now, so a colleague's change to another field is kept. */
async function editProject(name: string, draft: Draft, attemptsLeft = ATTEMPTS): Promise<Project> {
  const { project: stored, etag } = await api.getProjectWithEtag(name);
  const edited = applyDraft(draft, stored);
  const clashes = findClashes(draft, stored);
  if (clashes.length > 0) {
    // Its editor has now been told, so the next save goes ahead.
    projectDrafts.set(name, { ...draft, ...projectDrafts.get(name), seen: stored });
    throw new FaultsError(clashes);
  }
  try {
    return await api.putProject(name, edited, { credentials: 'keep', ifMatch: etag });
  } catch (error) {
    if (!isRefusal(error, 412) || attemptsLeft === 1) throw error;
    // A colleague saved it between the read and the write.
    return editProject(name, draft, attemptsLeft - 1);
  }
}

function applyDraft(draft: Draft, stored: Project): object {
  const { fields, faults } = applyEdits(PROJECT_SETTINGS, { stored, typed: draft.typed });
  const schedules = draft.schedules?.map((edits, index) => {
    const schedule = applyEdits(SCHEDULE_SETTINGS, edits);
    for (const { field, message } of schedule.faults) {
      faults.push({ field: `schedules.${index}.${field}`, message });
    }
    return { task: {}, ...schedule.fields };
  });
  if (faults.length > 0) throw new FaultsError(faults);
  return { ...fields, ...(schedules && { schedules }) };
}

/** What the draft would overwrite of the changes that others have made since it began. */
function findClashes({ seen, typed, schedules }: Draft, now: Project): Fault[] {
  if (!seen) return [];
  const clash = (field: string, value: string): Fault => ({
    field,
    message: `someone else has changed this to ${value || 'nothing'}. Save again to replace it with yours`,
  });
  const clashes = PROJECT_SETTINGS.filter(({ path }) => path in typed).flatMap((setting) => {
    const textIn = (stored: Fields): string =>
      textOf(setting, PROJECT_SETTINGS, { stored, typed: {} });
    const theirs = textIn(now);
    const isKnown = theirs === textIn(seen) || theirs === typed[setting.path]?.trim();
    return isKnown ? [] : [clash(setting.path, theirs)];
  });
  if (schedules && JSON.stringify(seen.schedules ?? []) !== JSON.stringify(now.schedules ?? [])) {
    const theirs = (now.schedules ?? []).map(({ name, cron }) => `${name} (${cron})`);
    clashes.push(clash('schedules', theirs.join(', ')));
  }
  return clashes;
}
