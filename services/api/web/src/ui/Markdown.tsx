import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components, type Options } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { ErrorBoundary } from './ErrorBoundary.tsx';
import { literalMarks } from './literal-marks.ts';

// One tilde is a home folder, as in ~/a and ~/b.
const PLUGINS: Options['remarkPlugins'] = [[remarkGfm, { singleTilde: false }], literalMarks];
const SAFE_LINK = /^(?:https?:\/\/|mailto:)/i;

/** Relative links go too: they would lead into the API, with the reader's cookie. */
function SafeLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !SAFE_LINK.test(href)) return children;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

/** An agent's headings stay out of the page's outline. */
function Heading({ children }: { children?: ReactNode }): ReactNode {
  return <p className="markdown-heading">{children}</p>;
}

const COMPONENTS: Components = {
  a: SafeLink,
  img: ({ alt }) => `[image${alt ? `: ${alt}` : ''}]`,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
};

/** Untrusted text. HTML in it shows as text, and it loads nothing. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      {/* Thousands of nested quotes overflow the parser's stack. */}
      <ErrorBoundary fallback={<p>{text}</p>}>
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </ReactMarkdown>
      </ErrorBoundary>
    </div>
  );
});
