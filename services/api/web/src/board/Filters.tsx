import { type ReactNode, useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';

const TYPING_PAUSE_MS = 250;

export interface Filter {
  q?: string;
  tag?: string;
}

/** The filter lives in the address, so that a view can be bookmarked. */
export function useFilter(): Filter {
  const [params] = useSearchParams();
  return { q: params.get('q')?.trim() || undefined, tag: params.get('tag') || undefined };
}

export function Filters({ tags }: { tags: string[] }): ReactNode {
  const [params, setParams] = useSearchParams();
  const [typed, setTyped] = useState<string>();
  const tag = params.get('tag') ?? '';

  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      setParams(withParam('q', typed), { replace: true });
      setTyped(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, setParams]);

  return (
    <search className="filters">
      <input
        type="search"
        aria-label="Search tasks"
        placeholder="Search tasks"
        value={typed ?? params.get('q') ?? ''}
        onChange={(event) => setTyped(event.target.value)}
      />
      <select
        aria-label="Tag"
        value={tag}
        onChange={(event) => setParams(withParam('tag', event.target.value))}
      >
        <option value="">All tags</option>
        {[...new Set([...tags, tag])].filter(Boolean).map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </search>
  );
}

function withParam(name: keyof Filter, value: string): URLSearchParams {
  const params = new URLSearchParams(location.search);
  if (value) params.set(name, value);
  else params.delete(name);
  return params;
}
