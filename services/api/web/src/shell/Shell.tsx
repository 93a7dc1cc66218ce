import { type ReactNode, useEffect, useRef } from 'react';
import { useLocation } from 'wouter';
import { useLiveUpdates } from '../data/useLiveUpdates.ts';
import { LostAnswers } from '../reply/LostAnswers.tsx';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';
import { Header } from './Header.tsx';

export function Shell({ user, children }: { user: string; children: ReactNode }): ReactNode {
  const connected = useLiveUpdates(user);
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);

  // What a browser does for a new document: the reader starts at the top.
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    main.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [path]);

  return (
    <>
      <a className="skip-link button" href="#content">
        Skip to content
      </a>
      <Header user={user} />
      <main id="content" ref={main} tabIndex={-1}>
        <ErrorBoundary key={path} fallback={<Crashed />}>
          {children}
        </ErrorBoundary>
      </main>
      <aside className="toasts" aria-label="Notices" aria-live="polite">
        <LostAnswers />
        {!connected && (
          <p className="toast">
            <strong>Connection lost.</strong> Reconnecting… What you see may be out of date.
          </p>
        )}
      </aside>
    </>
  );
}

function Crashed(): ReactNode {
  return (
    <p className="problem" role="alert">
      This page could not be shown. Reload it: your unsent answers are kept.
    </p>
  );
}
