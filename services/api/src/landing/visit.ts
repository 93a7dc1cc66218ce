import { advance, advanceIfUnchanged, type Backend } from '@debrief/shared/service';
import { getRevisions, saveForgeNotes } from '@debrief/shared/store';
import type { ForgeNotes, TaskEvent, TaskRecord } from '@debrief/shared/task';
import type { Forge } from '../forge/forge.ts';

export interface Context {
  backend: Backend;
  forge: Forge;
  publicUrl: string;
  /** Renews the lock. False if another API has it now. */
  leads(): Promise<boolean>;
  /** How long a head may have no check before it passes, and how long checks may take. */
  graceMs: number;
  checksMs: number;
}

/** The task changed during the visit, so what the visit decided no longer holds. */
export class Outdated extends Error {}

/** One look at a task's pull request. It tracks the task through the events that it sends. */
export class Visit {
  readonly context: Context;
  readonly forge: Forge;
  task: TaskRecord;
  notes: ForgeNotes;
  /** It is worth another look before the next poll. */
  again = false;

  constructor(context: Context, task: TaskRecord) {
    this.context = context;
    this.forge = context.forge;
    this.task = task;
    this.notes = task.forge_notes ?? {};
  }

  /** By the database's clock, since another API may go on from these notes. */
  now(): number {
    return this.context.backend.store.now().getTime();
  }

  /** For a decision, which holds only for the task as it was read. */
  async decide(event: TaskEvent): Promise<void> {
    const advanced = await advanceIfUnchanged(this.context.backend, this.task, event);
    if (!advanced) throw new Outdated();
    this.task = advanced.task;
  }

  /** For what has happened on the forge, and is true whatever the task did meanwhile. */
  async record(event: TaskEvent): Promise<void> {
    const advanced = await advance(this.context.backend, this.task, event);
    if (!advanced) throw new Outdated();
    this.task = advanced.task;
  }

  async note(change: ForgeNotes): Promise<void> {
    const notes = { ...this.notes, ...change };
    if (JSON.stringify(notes) === JSON.stringify(this.notes)) return;
    await saveForgeNotes(this.context.backend.store, this.task.id, notes);
    this.notes = notes;
  }

  /** Call it just before a write to the forge. An API that was paused may have lost its lock. */
  async confirm(): Promise<void> {
    const { store } = this.context.backend;
    const { id, rev } = this.task;
    const [leads, revisions] = await Promise.all([this.context.leads(), getRevisions(store, [id])]);
    if (!leads || revisions.get(id) !== rev) throw new Outdated();
  }
}
