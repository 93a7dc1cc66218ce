import type { UsageRow } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { formatCost, formatCount } from '../ui/format.ts';

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

interface Props {
  /** What the rows are, such as "Project". */
  heading: string;
  rows: UsageRow[];
  nameOf: (key: string) => ReactNode;
}

export function UsageTable({ heading, rows, nameOf }: Props): ReactNode {
  return (
    <table className="usage-table" aria-label={`Usage by ${heading.toLowerCase()}`}>
      <thead>
        <tr>
          {[heading, 'Tasks', 'Runs', 'Tokens', 'Cost'].map((label) => (
            <th key={label} scope="col">
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ key, tasks, runs, tokens: { input, output }, cost_usd, uncapped_runs }) => (
          <tr key={key}>
            <th scope="row">{nameOf(key)}</th>
            <td>{formatCount(tasks)}</td>
            <td>{formatCount(runs)}</td>
            <td title={`${formatCount(input)} in, ${formatCount(output)} out`}>
              {compact.format(input + output)}
            </td>
            <td>
              {formatCost(cost_usd)}
              {uncapped_runs > 0 && <small>{formatCount(uncapped_runs)} uncapped</small>}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
