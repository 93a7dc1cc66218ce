import { type ReactNode, useSyncExternalStore } from 'react';
import { createStore } from '../data/store.ts';
import { formatAge } from './format.ts';

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), 30_000);

export function Time({ at }: { at: string }): ReactNode {
  return <time dateTime={at}>{dateAndTime.format(new Date(at))}</time>;
}

export function Age({ at }: { at: string }): ReactNode {
  const now = useSyncExternalStore(clock.subscribe, clock.get);
  return (
    <time dateTime={at} title={dateAndTime.format(new Date(at))}>
      {formatAge(now - Date.parse(at))}
    </time>
  );
}
