import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { advance } from '@debrief/shared/service';
import { deleteFile, PART_BYTES, uploadFile } from '@debrief/shared/store';
import {
  type Checkpoint,
  cutText,
  describeUnsaved,
  filesOf,
  formatBytes,
  LIMITS,
  type SavedConversation,
  type SavedWorkspace,
  type StoredFile,
  type Unsaved,
} from '@debrief/shared/task';
import { together } from '@debrief/shared/util';
import type { ConversationFile } from '../agents/adapter.ts';
import { copyWholeLines } from './conversation.ts';
import { ERROR_BYTES, Halt } from '../run/halt.ts';
import type { Lease } from '../worker/lease.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import { countChanges, writeBundle, writePatch } from './export.ts';
import { commitState } from './state.ts';
import { takeSnapshot } from '../workspace/snapshot.ts';
import { commitSnapshot, type Snapshot } from '../workspace/work.ts';
import type { Workspace } from '../workspace/workspace.ts';

const OWN_TIPS = 20;
const MAX_LOSSES = 50;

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
  #saved: { snapshot: Snapshot; workspace: SavedWorkspace } | undefined;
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

  async upload(
    source: ConversationSource,
    signal: AbortSignal,
    { last = false } = {},
  ): Promise<Checkpoint> {
    const saving = source.saveConversation(this);
    // While the agent works its conversation goes first, so that a resumed agent never remembers an
    // edit that was not saved.
    if (!last) await saving;
    // While the agent works, a file may vanish under git. The next checkpoint will do better.
    const [conversation, snapshot] = await together([
      saving,
      takeSnapshot(this.#workspace, signal, { last }),
    ]);
    const bytesUsed = conversation?.file?.bytes ?? 0;
    const workspace = snapshot && (await this.#uploadWorkspace(snapshot, bytesUsed, signal));
    this.#saved = workspace && { snapshot, workspace };
    const lost = boundLosses([...this.#workspace.lost, ...(snapshot?.lost ?? [])]);
    return { workspace, conversation, lost };
  }

  async uploadConversation({ path }: ConversationFile): Promise<StoredFile | undefined> {
    const { size, mtimeMs } = await stat(path);
    checkSize(size);
    const stamp = `${path} ${size} ${mtimeMs}`;
    if (this.#conversation?.stamp !== stamp) {
      const copy = this.#workspace.hostPath('conversation.copy');
      if ((await copyWholeLines(path, copy)) === 0) return undefined;
      this.#conversation = { stamp, file: await this.#uploadFile(copy) };
    }
    return this.#conversation.file;
  }

  /** `bytesUsed` is what the conversation takes of the checkpoint's limit. */
  async #uploadWorkspace(
    found: Snapshot,
    bytesUsed: number,
    signal: AbortSignal,
  ): Promise<SavedWorkspace> {
    const workspace = this.#workspace;
    const last = this.#current.workspace;
    // The check has run since these files were saved, and what it did in a submodule is not work.
    if (found === this.#saved?.snapshot && last === this.#saved.workspace) return last;

    const { base, head, tree, uncommitted } = found;
    const state = await commitState(workspace, found);
    const facts = {
      base_sha: base,
      head_sha: head,
      tree_sha: tree,
      state_sha: state,
      target: workspace.target?.name,
      theirs_sha: workspace.theirsSha,
      inherited_sha: last?.inherited ? (last.snapshot_sha ?? last.head_sha) : last?.inherited_sha,
    };
    const keys = Object.keys(facts) as (keyof typeof facts)[];
    if (last && !last.inherited && keys.every((key) => last[key] === facts[key])) return last;

    const saved = {
      ...facts,
      own_tips: this.#earlierTips(),
      taken_in: workspace.takenIn,
      files_changed: 0,
      additions: 0,
      deletions: 0,
    };
    if ((head ?? base) === base && !uncommitted && !state) return saved;

    const snapshot = uncommitted ? await commitSnapshot(found) : undefined;
    const [bundle, patch, counts] = await together([
      writeBundle(workspace, { base, head, snapshot, state }, signal),
      writePatch(workspace, found, { binary: true, signal }),
      countChanges(workspace, found, signal),
    ]);
    const bytes = checkSize(bytesUsed + (await stat(bundle)).size);
    if (bytes + (await stat(patch)).size > LIMITS.checkpoint) {
      // Deleting a huge file makes a huge patch, which must not cost the work itself.
      workspace.note(
        'The patch leaves out binary files, which are too large for it. The bundle has them.',
      );
      // This overwrites the file at `patch`.
      await writePatch(workspace, found, { binary: false, signal });
    }
    checkSize(bytes + (await stat(patch)).size);
    const stored = await together([this.#uploadFile(bundle), this.#uploadFile(patch)]);
    return { ...saved, ...counts, snapshot_sha: snapshot, bundle: stored[0], patch: stored[1] };
  }

  #earlierTips(): string[] | undefined {
    const {
      own_tips = [],
      head_sha,
      snapshot_sha,
    } = this.#claimed.task.checkpoint?.workspace ?? {};
    const tips = [...new Set([...own_tips, head_sha, snapshot_sha])].filter(
      (tip) => tip !== undefined,
    );
    return tips.length > 0 ? tips.slice(-OWN_TIPS) : undefined;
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

/** Without repeats, and few enough for the task's document. Nothing if there are none. */
export function boundLosses(all: Unsaved[]): Unsaved[] | undefined {
  const losses = [...new Map(all.map((loss) => [describeUnsaved(loss), loss])).values()];
  const kept = losses.slice(0, MAX_LOSSES).map(({ path, detail }) => ({
    path: cutText(path, ERROR_BYTES, '…'),
    detail: cutText(detail, ERROR_BYTES, '…'),
  }));
  const more = losses.length - kept.length;
  if (more > 0) kept.push({ path: '.', detail: `has ${more} more paths that were not saved.` });
  return kept.length > 0 ? kept : undefined;
}
