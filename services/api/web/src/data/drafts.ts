// Unsent text lives outside the components, since a live update can move or remove any of them.
// It is also kept in the tab's storage, since phones reload tabs at will. It is stored under its
// writer's name: whoever signs in next does not see it, and its writer finds it on coming back.
import { useSyncExternalStore } from 'react';
import { z } from 'zod';
import { BASE } from './base.ts';
import { tabOwner } from './identity.ts';
import { useSession } from './session.ts';
import { createStore } from './store.ts';

/** Drafts of one kind, each under an id such as its task's. */
export interface Drafts<Draft> {
  get: (id: string) => Draft | undefined;
  /** `undefined` drops it. */
  set: (id: string, draft: Draft | undefined) => void;
  useOne: (id: string) => Draft | undefined;
  useAll: () => Record<string, Draft>;
}

/** Apart from other people's, and from those of another Debrief behind the same proxy. */
export function storageKey(kind: string): string {
  return `debrief${BASE} ${JSON.stringify(tabOwner())} ${kind}`;
}

/** Drops this person's drafts from the tab's storage, and leaves those of anyone who used it before. */
export function forgetDrafts(): void {
  const own = Object.keys(sessionStorage).filter((key) => key.startsWith(storageKey('')));
  for (const key of own) sessionStorage.removeItem(key);
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

export function createDrafts<Draft>(kind: string, schema: z.ZodType<Draft>): Drafts<Draft> {
  type All = Record<string, Draft>;
  const byKey = new Map<string, All>();
  const writes = createStore(0);

  function restore(key: string): All {
    try {
      return z.record(z.string(), schema).parse(JSON.parse(sessionStorage.getItem(key) ?? ''));
    } catch {
      return {};
    }
  }

  function all(): All {
    const key = storageKey(kind);
    const drafts = byKey.get(key) ?? restore(key);
    byKey.set(key, drafts);
    return drafts;
  }

  function set(id: string, draft: Draft | undefined): void {
    const { [id]: _, ...others } = all();
    const drafts = draft === undefined ? others : { ...all(), [id]: draft };
    byKey.set(storageKey(kind), drafts);
    writes.set(writes.get() + 1);
    try {
      sessionStorage.setItem(storageKey(kind), JSON.stringify(drafts));
    } catch {
      // Storage is full or forbidden. The drafts still last as long as the page.
    }
  }

  function useDrafts<Part>(read: () => Part): Part {
    // So that they are read again when someone else signs in.
    useSession();
    return useSyncExternalStore(writes.subscribe, read);
  }

  return {
    get: (id) => all()[id],
    set,
    useOne: (id) => useDrafts(() => all()[id]),
    useAll: () => useDrafts(all),
  };
}

const texts = createDrafts('text', z.string());

/** Like `useState`, for the text of one field. It is `undefined` until something is typed. */
export function useTextDraft(id: string): [string | undefined, (text?: string) => void] {
  return [texts.useOne(id), (text) => texts.set(id, text)];
}
