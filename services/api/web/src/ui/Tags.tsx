import type { ReactNode } from 'react';
import { Link } from 'wouter';

export function Tags({ tags = [] }: { tags?: string[] }): ReactNode {
  return [...new Set(tags)].map((tag) => (
    <Link key={tag} href={`/?${new URLSearchParams({ tag })}`} className="tag">
      {tag}
    </Link>
  ));
}
