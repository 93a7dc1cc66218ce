import type { Token } from '@debrief/shared/client';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '../data/api.ts';
import { useSession } from '../data/session.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { humanize } from '../ui/format.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Panel } from '../ui/Panel.tsx';
import { Age } from '../ui/Time.tsx';
import { Title } from '../ui/Title.tsx';
import { NewToken } from './NewToken.tsx';

export default function Tokens(): ReactNode {
  const query = useQuery({
    queryKey: ['tokens'],
    queryFn: async () => (await api.listTokens()).data,
  });
  const reload = (): Promise<unknown> => query.refetch();
  return (
    <div className="page">
      <Title>Tokens</Title>
      <h1>Tokens</h1>
      <NewToken onCreated={reload} />
      <Panel title="In use">
        <Loaded query={query}>
          {(tokens) =>
            tokens.length > 0 && (
              <ul className="rows">
                {tokens.map((token) => (
                  <TokenRow key={token.name} token={token} onDeleted={reload} />
                ))}
              </ul>
            )
          }
        </Loaded>
        <p className="small muted">
          {query.data?.length === 0 && 'None is stored yet. '}
          The tokens in <code>DEBRIEF_TOKEN</code> are admins, and are not listed.
        </p>
      </Panel>
    </div>
  );
}

function TokenRow({ token, onDeleted }: { token: Token; onDeleted: () => unknown }): ReactNode {
  const { name, role, projects } = token;
  const [asking, setAsking] = useState(false);
  const isOwn = useSession()?.name === name;
  const remove = useMutation({ mutationFn: () => api.deleteToken(name), onSuccess: onDeleted });
  return (
    <li className="with-action">
      <h3>
        {name} <span className="badge">{humanize(role)}</span>
      </h3>
      <button
        type="button"
        className="button"
        aria-label={`Delete ${name}`}
        onClick={() => setAsking(true)}
      >
        Delete
      </button>
      <p className="meta">
        <span>{role === 'admin' ? 'Every project' : projects?.join(', ') || 'No project'}</span>
        <span>
          Created <Age at={token.created_at} /> by {token.created_by}
        </span>
      </p>
      {asking && (
        <Confirm
          title={`Delete the token ${name}?`}
          action="Delete token"
          danger
          request={remove}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>
            It stops working at once, and its browsers are signed out. Its tasks go on.{' '}
            {isOwn && <strong>You are signed in with it.</strong>}
          </p>
        </Confirm>
      )}
    </li>
  );
}
