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
  type SavedConversation,
  type SavedWorkspace,
  type StoredFile,
} from '@debrief/shared/task';
import type { ConversationFile } from '../agents/adapter.ts';
import { copyWholeLines } from './conversation.ts';
import { Halt } from '../run/halt.ts';
import type { Lease } from '../worker/lease.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import { countChangedFiles, writeBundle, writePatch } from './export.ts';
import { commitSnapshot, takeSnapshot } from '../workspace/snapshot.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** Says which conversation belongs in a checkpoint, uploading its file if it has one. */
export interface ConversationSource {
  saveConversation(checkpointer: Checkpointer): Promise<SavedConversation | undefined>;
}

/** Takes a run's checkpoints, uploading only the parts that have changed since the last. */
export class Checkpointer {
  readonly #claimed: ClaimedRun;
  readonly #workspace: Workspace;
  readonly #lease: Lease;
  /** The checkpoint that the task points to. */
  #current: Checkpoint;
  #uploads: StoredFile[] = [];
  #conversation: { stamp: string; file: StoredFile } | undefined;

  constructor(claimed: ClaimedRun, workspace: Workspace, lease: Lease) {
    this.#claimed = claimed;
    this.#workspace = workspace;
    this.#lease = lease;
    this.#current = claimed.task.checkpoint ?? {};
  }

  get current(): Checkpoint {
    return this.#current;
  }

  /** Uploads a checkpoint and points the task to it, so that it survives this runner. */
  async keep(source: ConversationSource, signal: AbortSignal): Promise<void> {
    await this.record(await this.upload(source, signal));
  }

  /** The conversation goes first, so a resumed agent never remembers an edit that was not saved. */
  async upload(source: ConversationSource, signal: AbortSignal): Promise<Checkpoint> {
    const conversation = await source.saveConversation(this);
    const workspace = await this.#uploadWorkspace(conversation?.file?.bytes ?? 0, signal);
    return { workspace, conversation };
  }

  async uploadConversation({ path }: ConversationFile): Promise<StoredFile | undefined> {
    const { size, mtimeMs } = await stat(path);
    checkSize(size);
    const stamp = `${path} ${size} ${mtimeMs}`;
    if (this.#conversation?.stamp !== stamp) {
      const copy = join(this.#workspace.scratch, 'conversation.copy');
      if ((await copyWholeLines(path, copy)) === 0) return undefined;
      this.#conversation = { stamp, file: await this.#uploadFile(copy) };
    }
    return this.#conversation.file;
  }

  /** `bytesUsed` is what the conversation takes of the checkpoint's limit. */
  async #uploadWorkspace(
    bytesUsed: number,
    signal: AbortSignal,
  ): Promise<SavedWorkspace | undefined> {
    const workspace = this.#workspace;
    const found = await takeSnapshot(workspace, signal);
    if (!found) return undefined;
    const { head, tree, uncommitted } = found;
    const last = this.#current.workspace;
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
      bundle: await this.#uploadFile(bundle),
      patch: await this.#uploadFile(patch),
    };
  }

  /** Points the task to a checkpoint, and records a commit that is about to be pushed. */
  async record(checkpoint: Checkpoint, pushing?: string): Promise<void> {
    if (!pushing && JSON.stringify(checkpoint) === JSON.stringify(this.#current)) return;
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
    this.#current = checkpoint;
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

  async #uploadFile(path: string): Promise<StoredFile> {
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
