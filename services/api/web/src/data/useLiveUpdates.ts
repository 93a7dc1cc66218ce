import { useEffect, useState } from 'react';
import { api, noticeSignOut } from './api.ts';
import { BOARD_KEY, taskKey } from './queries.ts';
import { refresh } from './refresh.ts';
import { useMayStream } from './tabs.ts';
import { useStale } from './useStale.ts';

const POLL_MS = 5000;

/** Keeps every query fresh. Returns false while what is on show may be out of date. */
export function useLiveUpdates(user: string): boolean {
  const mayStream = useMayStream();
  const [connected, setConnected] = useState(true);

  useEffect(() => {
    const stop = new AbortController();
    const onRefusal = (error: unknown): void => {
      setConnected(false);
      noticeSignOut(error);
    };
    if (mayStream) followChanges(stop.signal, setConnected).catch(onRefusal);
    return () => stop.abort();
    // A stream speaks as whoever opened it, so it starts again when someone else signs in.
  }, [mayStream, user]);

  const streaming = mayStream && connected;
  useEffect(() => {
    const timer = streaming ? undefined : setInterval(() => refresh([]), POLL_MS);
    return () => clearInterval(timer);
  }, [streaming]);

  const stale = useStale();
  return !stale && (connected || !mayStream);
}

async function followChanges(
  signal: AbortSignal,
  report: (connected: boolean) => void,
): Promise<void> {
  const onConnection = (connected: boolean): void => {
    report(connected);
    // Changes made while the stream was closed are not replayed.
    if (connected) refresh([]);
  };
  for await (const { data } of api.changes({ signal, onConnection })) {
    refresh(BOARD_KEY);
    refresh(taskKey(data.id));
  }
}
