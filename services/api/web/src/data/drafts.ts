// Unsent text lives outside the components, since a live update can move or remove any of them.
// It is also kept in the tab's storage, since phones reload tabs at will. It is stored under its
// writer's name: whoever signs in next does not see it, and its writer finds it on coming back.
import type { Session } from '@debrief/shared/client';
import { useSyncExternalStore } from 'react';
import { z } from 'zod';
import { queryClient, SESSION_KEY } from './api.ts';
import { BASE } from './base.ts';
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

export function createDrafts<Draft>(kind: string, schema: z.ZodType<Draft>): Drafts<Draft> {
  type All = Record<string, Draft>;
  const byKey = new Map<string, All>();
  const writes = createStore(0);

  const storageKey = (): string =>
    `debrief${BASE} ${kind} ${queryClient.getQueryData<Session | null>(SESSION_KEY)?.name}`;

  function restore(key: string): All {
    try {
      return z.record(z.string(), schema).parse(JSON.parse(sessionStorage.getItem(key) ?? ''));
    } catch {
      return {};
    }
  }

  function all(): All {
    const key = storageKey();
    const drafts = byKey.get(key) ?? restore(key);
    byKey.set(key, drafts);
    return drafts;
  }

  function set(id: string, draft: Draft | undefined): void {
    const { [id]: _, ...others } = all();
    const drafts = draft === undefined ? others : { ...all(), [id]: draft };
    byKey.set(storageKey(), drafts);
    writes.set(writes.get() + 1);
    try {
      sessionStorage.setItem(storageKey(), JSON.stringify(drafts));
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
