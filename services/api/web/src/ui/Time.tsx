import { type ReactNode, useSyncExternalStore } from 'react';
import { createStore } from '../data/store.ts';
import { formatAge, formatTime } from './format.ts';

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), 30_000);

export function Time({ at }: { at: string }): ReactNode {
  return <time dateTime={at}>{formatTime(at)}</time>;
}

export function Age({ at }: { at: string }): ReactNode {
  const now = useSyncExternalStore(clock.subscribe, clock.get);
  return (
    <time dateTime={at} title={formatTime(at)}>
      {formatAge(now - Date.parse(at))}
    </time>
  );
}
