import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { advance } from '@debrief/shared/service';
import { deleteFile, PART_BYTES, uploadFile } from '@debrief/shared/store';
import {
  type Checkpoint,
  filesOf,
  formatBytes,
  LIMITS,
  type SavedWorkspace,
  type StoredFile,
} from '@debrief/shared/task';
import type { ConversationFile } from '../agents/adapter.ts';
import { copyWholeLines } from './whole-lines.ts';
import { Halt } from '../run/halt.ts';
import type { Lease } from '../worker/lease.ts';
import type { ClaimedRun } from '../runner.ts';
import { countChangedFiles, writeBundle, writePatch } from './export.ts';
import { commitSnapshot, takeSnapshot } from '../workspace/snapshot.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** Takes a run's checkpoints, uploading only the parts that have changed since the last. */
export class Checkpointer {
  readonly #claimed: ClaimedRun;
  readonly #workspace: Workspace;
  readonly #lease: Lease;
  /** The checkpoint that the task points to. */
  #committed: Checkpoint;
  #uploads: StoredFile[] = [];
  #conversation: { stamp: string; file: StoredFile } | undefined;

  constructor(claimed: ClaimedRun, workspace: Workspace, lease: Lease) {
    this.#claimed = claimed;
    this.#workspace = workspace;
    this.#lease = lease;
    this.#committed = claimed.task.checkpoint ?? {};
  }

  get committed(): Checkpoint {
    return this.#committed;
  }

  /** Uploads a conversation. Call it before `saveWorkspace`, so that it never knows of more work than is saved. */
  async saveConversation({ path }: ConversationFile): Promise<StoredFile | undefined> {
    const { size, mtimeMs } = await stat(path);
    checkSize(size);
    const stamp = `${path} ${size} ${mtimeMs}`;
    if (this.#conversation?.stamp !== stamp) {
      const copy = join(this.#workspace.scratch, 'conversation.copy');
      if ((await copyWholeLines(path, copy)) === 0) return undefined;
      this.#conversation = { stamp, file: await this.#upload(copy) };
    }
    return this.#conversation.file;
  }

  /** `bytesUsed` is what the conversation takes of the checkpoint's limit. */
  async saveWorkspace(bytesUsed: number, signal: AbortSignal): Promise<SavedWorkspace | undefined> {
    const workspace = this.#workspace;
    const found = await takeSnapshot(workspace, signal);
    if (!found) return undefined;
    const { head, tree, uncommitted } = found;
    const last = this.#committed.workspace;
    if (last?.tree_sha === tree && last.head_sha === head) return last;

    const saved = { base_sha: workspace.baseSha, head_sha: head, tree_sha: tree, files_changed: 0 };
    if (head === workspace.baseSha && !uncommitted) return saved;

    const snapshot = uncommitted ? await commitSnapshot(workspace, found, signal) : undefined;
    const bundle = await writeBundle(workspace, { head, snapshot }, signal);
    const bytes = checkSize(bytesUsed + (await stat(bundle)).size);
    const patch = await writePatch(workspace, tree, signal);
    checkSize(bytes + (await stat(patch)).size);
    return {
      ...saved,
      snapshot_sha: snapshot,
      files_changed: await countChangedFiles(workspace, tree, signal),
      bundle: await this.#upload(bundle),
      patch: await this.#upload(patch),
    };
  }

  /** Points the task to a checkpoint, and records a commit that is about to be pushed. */
  async commit(checkpoint: Checkpoint, pushing?: string): Promise<void> {
    if (!pushing && JSON.stringify(checkpoint) === JSON.stringify(this.#committed)) return;
    const { runner, task, run } = this.#claimed;
    const advanced = await advance(runner.backend, task.id, {
      type: 'checkpointed',
      run: run.id,
      checkpoint,
      pushing,
    });
    if (!advanced || advanced.refusal) {
      this.#lease.lose();
      throw this.#lease.saving.reason;
    }
    this.#committed = checkpoint;
    await this.deleteUploadsOutside(checkpoint);
  }

  /** Deletes what this run uploaded and `kept` does not name. */
  async deleteUploadsOutside(kept: Checkpoint | undefined): Promise<void> {
    const names = new Set(filesOf(kept).map((file) => file.id));
    const unused = this.#uploads.filter((file) => !names.has(file.id));
    this.#uploads = this.#uploads.filter((file) => names.has(file.id));
    if (this.#conversation && !names.has(this.#conversation.file.id))
      this.#conversation = undefined;
    for (const file of unused) await deleteFile(this.#claimed.runner.backend.store, file);
  }

  async #upload(path: string): Promise<StoredFile> {
    const { runner, task, run } = this.#claimed;
    this.#lease.saving.throwIfAborted();
    const source = createReadStream(path, { highWaterMark: PART_BYTES });
    const file = await uploadFile(runner.backend.store, task.id, run.number, source);
    this.#uploads.push(file);
    return file;
  }
}

function checkSize(bytes: number): number {
  if (bytes <= LIMITS.checkpoint) return bytes;
  const error = `The checkpoint is over the limit of ${formatBytes(LIMITS.checkpoint)}. List large files, such as build output, in .gitignore.`;
  throw new Halt('failed', 'checkpoint_limit', error);
}
