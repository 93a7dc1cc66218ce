import { useSearchParams } from 'wouter';
import { createStore } from '../data/store.ts';

export interface Filter {
  q?: string;
  tag?: string;
  project?: string;
}

/** The filter that the board last had. Going from task to task keeps within it. */
export const lastFilter = createStore<Filter>({});

/** The filter lives in the address, so that a view can be bookmarked. */
export function useFilter(): Filter {
  const [params] = useSearchParams();
  const read = (name: keyof Filter): string | undefined => params.get(name) || undefined;
  return { q: read('q')?.trim() || undefined, tag: read('tag'), project: read('project') };
}

export function isFiltered(filter: Filter): boolean {
  return Object.values(filter).some(Boolean);
}

export function withParam(name: keyof Filter, value: string): URLSearchParams {
  const params = new URLSearchParams(location.search);
  if (value) params.set(name, value);
  else params.delete(name);
  return params;
}
