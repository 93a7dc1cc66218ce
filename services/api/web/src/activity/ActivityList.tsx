/* oxlint-disable jsx-a11y/no-noninteractive-tabindex, jsx-a11y/no-noninteractive-element-interactions -- a region that scrolls must take the keyboard */
import { useVirtualizer } from '@tanstack/react-virtual';
import {
  type KeyboardEvent,
  type ReactNode,
  useCallback,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { ActivityRow } from './ActivityRow.tsx';
import type { Row } from './log.ts';

/** Draws only the rows in view, and follows the end until the reader scrolls away from it. */
export function ActivityList({ rows, plainRuns }: { rows: Row[]; plainRuns: number[] }): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  // Rows out of view are unmounted, so they cannot remember this themselves.
  const [unfolded] = useState(() => new Set<number>());
  const firstKey = rows[0]?.key ?? 0;
  // oxlint-disable-next-line react/incompatible-library -- the React Compiler is not in use
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => firstKey + index, [firstKey]),
    estimateSize: () => 32,
    overscan: 8,
    anchorTo: 'end',
    followOnAppend: true,
    scrollEndThreshold: 24,
  });
  useLayoutEffect(() => list.scrollToEnd(), [list]);

  // The browser would glide there, and be stopped short as the rows on the way are measured.
  const jumpToEitherEnd = (event: KeyboardEvent): void => {
    if (event.target !== event.currentTarget || !['Home', 'End'].includes(event.key)) return;
    event.preventDefault();
    if (event.key === 'Home') list.scrollToOffset(0);
    else list.scrollToEnd();
  };

  return (
    <div className="activity">
      <section
        ref={scroller}
        className="activity-scroller"
        aria-label="Agent output"
        tabIndex={0}
        onKeyDown={jumpToEitherEnd}
      >
        <div className="activity-rows" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start }) => {
            const row = rows[index];
            return (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                className="activity-row"
                style={{ top: start }}
              >
                {row && (
                  <ActivityRow
                    row={row}
                    unfolded={unfolded}
                    plain={row.kind === 'text' && plainRuns.includes(row.run)}
                  />
                )}
              </div>
            );
          })}
        </div>
      </section>
      {(list.range?.endIndex ?? rows.length) < rows.length - 2 && (
        <button type="button" className="button" onClick={() => list.scrollToEnd()}>
          Jump to latest
        </button>
      )}
    </div>
  );
}
