// The cards that are ticked, each as it was when it was ticked: a merge names the head that was seen.
import type { TaskRow } from '@debrief/shared/client';
import { useSyncExternalStore } from 'react';
import { createStore } from '../data/store.ts';

const selection = createStore<TaskRow[]>([]);

export function useSelection(): TaskRow[] {
  return useSyncExternalStore(selection.subscribe, selection.get);
}

export function useIsSelected(id: string): boolean {
  return useSyncExternalStore(selection.subscribe, () =>
    selection.get().some((task) => task.id === id),
  );
}

export function select(task: TaskRow, selected: boolean): void {
  const others = selection.get().filter(({ id }) => id !== task.id);
  selection.set(selected ? [...others, task] : others);
}

export function clearSelection(): void {
  selection.set([]);
}
