import { memo, type ReactNode } from 'react';
import { Fold } from '../ui/Fold.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { cleanOutput } from '../ui/terminal.ts';
import { Output } from '../ui/Text.tsx';
import type { Row, ToolRow } from './log.ts';

interface Props {
  row: Row;
  /** The keys of the tool calls that the reader has opened. */
  unfolded: Set<number>;
  /** The row's run printed plain text, in which `__init__.py` is not markdown. */
  plain: boolean;
}

export const ActivityRow = memo(function ActivityRow({ row, unfolded, plain }: Props): ReactNode {
  switch (row.kind) {
    case 'run':
      return <p className="activity-run">Run {row.run}</p>;
    case 'text':
      return plain ? (
        <p className="as-typed">{cleanOutput(row.text).trimEnd()}</p>
      ) : (
        <Markdown text={row.text} />
      );
    case 'subagent':
      return (
        <div className="activity-aside">
          <p className="small">Sub-agent</p>
          <Markdown text={row.text} />
        </div>
      );
    case 'stderr':
      return (
        <div className="activity-aside">
          <p className="small">stderr</p>
          <Output text={row.text} />
        </div>
      );
    case 'tool':
      return (
        <Fold
          className="tool-call"
          label={<ToolLabel call={row} />}
          startsOpen={unfolded.has(row.key)}
          onToggle={(open) => (open ? unfolded.add(row.key) : unfolded.delete(row.key))}
        >
          {row.input && <Output text={row.input} />}
          {row.result && <Output text={row.result.output || 'No output.'} />}
        </Fold>
      );
  }
});

function ToolLabel({ call }: { call: ToolRow }): ReactNode {
  return (
    <>
      <strong>{call.name}</strong>
      <span className="tool-gist">{call.gist}</span>
      {call.result?.failed && <span className="bad">failed</span>}
    </>
  );
}
