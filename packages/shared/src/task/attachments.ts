// Files that go with a task or a follow-up, such as a screenshot of a bug.
import { z } from 'zod';
import { text } from './text.ts';

export const ATTACHMENT_BYTES = 25 * 1024 * 1024;

const attachmentIdSchema = z
  .string()
  .regex(/^[0-9a-f]{32}$/, 'is not a file id. POST /api/files gives one');

export const attachmentsField = z
  .array(attachmentIdSchema)
  .max(50)
  .optional()
  .describe('Ids from `POST /api/files`. The agent finds the files in `DEBRIEF_ATTACHMENTS`.');

/** It becomes a file's name on a runner, with room left for the "-2" of a second such file. */
export const attachmentNameSchema = text(240).refine(
  (name) => !/[/\\\p{Cc}]|^\.\.?$/u.test(name),
  'must be a plain name such as screenshot.png, with no folder and no control character',
);

export const attachmentSchema = z
  .object({ id: z.string(), name: z.string(), size: z.int().describe('In bytes.') })
  .meta({ id: 'Attachment' });
export type Attachment = z.infer<typeof attachmentSchema>;

interface WithAttachments {
  attachments?: string[];
}

/** The task's own, and then those of its follow-ups. */
export function attachmentIdsOf(
  task: WithAttachments & { interactions?: WithAttachments[] },
): string[] {
  const owners = [task, ...(task.interactions ?? [])];
  return [...new Set(owners.flatMap(({ attachments = [] }) => attachments))];
}

/** A second shot.png becomes shot-2.png. Some file systems take Shot.PNG for the same name. */
export function withDistinctNames<File extends { name: string }>(files: File[]): File[] {
  const taken = new Set<string>();
  const folded = (name: string): string => name.normalize().toLowerCase();
  return files.map((file) => {
    let { name } = file;
    for (let copy = 2; taken.has(folded(name)); copy += 1) {
      name = file.name.replace(/(?<=.)\.[^.]*$|$/, (extension) => `-${copy}${extension}`);
    }
    taken.add(folded(name));
    return { ...file, name };
  });
}
