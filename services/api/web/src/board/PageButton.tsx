import type { ReactNode } from 'react';
import { BOARD_KEY } from '../data/queries.ts';
import { refresh } from '../data/refresh.ts';

interface Props {
  label: string;
  fetchPage: () => Promise<{ isSuccess: boolean }>;
}

export function PageButton({ label, fetchPage }: Props): ReactNode {
  const turnPage = async (): Promise<void> => {
    const { isSuccess } = await fetchPage();
    // Fetching a page cancels any refresh under way, so another follows.
    if (isSuccess) refresh(BOARD_KEY);
  };
  return (
    <button type="button" className="button" onClick={() => void turnPage()}>
      {label}
    </button>
  );
}
