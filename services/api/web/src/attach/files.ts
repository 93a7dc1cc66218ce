// A file is uploaded as soon as it is attached, so a draft holds only its id, and survives a reload.
import { ATTACHMENT_BYTES, formatBytes } from '@debrief/shared/task';
import { messageOf, UserError } from '@debrief/shared/util';
import { z } from 'zod';
import { api, noticeSignOut } from '../data/api.ts';
import { randomKey } from '../data/drafts.ts';
import { type Fault, faultsOf } from '../data/faults.ts';

export const draftFileSchema = z.object({
  key: z.string(),
  name: z.string(),
  size: z.int(),
  /** Once it is uploaded. */
  id: z.string().optional(),
  error: z.string().optional(),
});
export type DraftFile = z.infer<typeof draftFileSchema>;

/** Changes the draft as it then stands, since an upload ends long after it began. */
export type ChangeFiles = (change: (files: DraftFile[]) => DraftFile[]) => void;

const uploading = new Set<string>();

export async function attach(file: File, change: ChangeFiles): Promise<void> {
  const key = randomKey();
  uploading.add(key);
  change((files) => [...files, { key, name: file.name, size: file.size }]);
  const outcome = await upload(file).catch((error: unknown) => {
    noticeSignOut(error);
    return { error: messageOf(error) };
  });
  uploading.delete(key);
  change((files) => files.map((each) => (each.key === key ? { ...each, ...outcome } : each)));
}

async function upload(file: File): Promise<{ id: string }> {
  if (file.size > ATTACHMENT_BYTES) {
    throw new UserError(`It is over the limit of ${formatBytes(ATTACHMENT_BYTES)}.`);
  }
  // Read first, since `fetch` reports a folder as a network failure.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new UserError('It cannot be read. If it is a folder, attach its files or an archive.');
  });
  return { id: (await api.uploadFile(file.name, new Blob([bytes]))).id };
}

/** Why it is not attached, unless it is or soon will be. */
export function faultOf({ key, id, error }: DraftFile): string | undefined {
  return id || uploading.has(key) ? undefined : (error ?? 'A reload cut its upload short.');
}

/** Until they are, the draft is not sent: the agent would miss a file that its writer can see. */
export function areUploaded(files: DraftFile[]): boolean {
  return files.every(({ id }) => id);
}

export function idsOf(files: DraftFile[]): string[] | undefined {
  return files.length > 0 ? files.flatMap(({ id }) => id ?? []) : undefined;
}

/** Such a fault is shown in the list of files, and so nowhere else. */
export function isAboutFile({ field }: Fault): boolean {
  return field.startsWith('attachments.');
}

/** Marks the files that the API refused a request for. */
export function markRefused(files: DraftFile[], error: unknown): DraftFile[] {
  const faults = error instanceof Error ? faultsOf(error) : [];
  return files.map((file, index) =>
    faults.some(({ field }) => field === `attachments.${index}`)
      ? { ...file, id: undefined, error: "Its upload has expired, or is another person's." }
      : file,
  );
}
