import type { Attachment } from '../task/attachments.ts';
import type { Page } from '../task/replies.ts';
import { type Transport, taskPath } from './transport.ts';

export interface AttachmentMethods {
  /** Gives the id to list in `attachments`. A browser's `File` is a `Blob`. */
  uploadFile(name: string, content: Blob | Uint8Array): Promise<Attachment>;
  /** Those of the task and of its follow-ups. */
  listAttachments(id: string): Promise<Page<Attachment>>;
  getAttachment(id: string, file: string): Promise<Response>;
}

export function attachmentMethods({ json, send }: Transport): AttachmentMethods {
  return {
    uploadFile: (name, content) =>
      json('POST', '/api/files', {
        query: { name },
        headers: { 'content-type': 'application/octet-stream' },
        bytes: content instanceof Blob ? content : new Blob([new Uint8Array(content)]),
      }),
    listAttachments: (id) => json('GET', taskPath(id, '/attachments')),
    getAttachment: (id, file) =>
      send('GET', taskPath(id, `/attachments/${encodeURIComponent(file)}`)),
  };
}
