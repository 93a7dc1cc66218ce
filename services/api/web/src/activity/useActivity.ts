import { useEffect, useRef, useState } from 'react';
import { api, noticeSignOut } from '../data/api.ts';
import { ActivityLog, type Row } from './log.ts';

/** A replay brings thousands of events a second, which are drawn in batches. */
const DRAW_MS = 100;

/** Follows a task's events while `following`, and goes on from where it stopped. */
export function useActivity(taskId: string, following: boolean): Row[] {
  const [log] = useState(() => new ActivityLog());
  const [rows, setRows] = useState<Row[]>([]);
  const position = useRef<string>(undefined);

  useEffect(() => {
    const stop = new AbortController();
    let drawing: number | undefined;
    const draw = (): void => {
      drawing = undefined;
      setRows(log.rows());
    };
    const follow = async (): Promise<void> => {
      const options = { signal: stop.signal, lastEventId: position.current };
      for await (const event of api.taskEvents(taskId, options)) {
        if (stop.signal.aborted) return;
        if (event.event === 'task') continue;
        position.current = event.id;
        log.add(event);
        drawing ??= window.setTimeout(draw, DRAW_MS);
      }
    };
    if (following) follow().catch(noticeSignOut);
    return () => stop.abort();
  }, [taskId, following, log]);

  return rows;
}
