// Gitea lets the members of a team that only reads be assigned, as if they could write.
import { forgeAddress } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { connectForge } from '../../services/api/src/forge/connect.ts';
import type { User } from '../support/forges/forge.ts';
import { startGitea } from '../support/forges/gitea.ts';

test('in an organization, a team that only reads cannot steer the agent', async () => {
  const gitea = await startGitea();
  const { front, tokens } = gitea;
  async function call(user: User, route: string, body?: object) {
    const [method, path] = route.split(' ');
    const reply = await fetch(`${front.url}/api/v1${path}`, {
      method,
      headers: { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${route}: ${reply.status} ${text}`);
    return text && JSON.parse(text);
  }
  async function addTeam(permission: string, member: User) {
    const units_map = {
      'repo.code': permission,
      'repo.pulls': permission,
      'repo.issues': permission,
    };
    const team = { name: permission, permission, units_map, includes_all_repositories: true };
    const { id } = await call('maintainer', 'POST /orgs/acme/teams', team);
    await call('maintainer', `PUT /teams/${id}/members/${member}`);
  }
  const connect = (owner: string, user: User) =>
    connectForge(
      forgeAddress({ url: `${front.url}/${owner}/app.git`, forge: 'gitea' })!,
      { token: tokens[user] },
      new AbortController().signal,
    );

  try {
    await call('maintainer', 'POST /user/repos', { name: 'app' });
    await call('maintainer', 'PUT /repos/maintainer/app/collaborators/bot', {
      permission: 'write',
    });
    expect(await connect('maintainer', 'bot').canWrite('maintainer', 1)).toBe(true);

    await call('maintainer', 'POST /orgs', { username: 'acme' });
    await call('maintainer', 'POST /orgs/acme/repos', {
      name: 'app',
      auto_init: true,
      default_branch: 'main',
    });
    await addTeam('write', 'bot');
    await call('bot', 'POST /repos/acme/app/contents/a.txt', {
      content: 'YQ==',
      new_branch: 'work',
    });
    const forge = connect('acme', 'bot');
    const { number } = await call('bot', 'POST /repos/acme/app/pulls', {
      head: 'work',
      base: 'main',
      title: 'Work',
    });
    expect(await forge.canWrite('maintainer', number)).toBe(true);

    await addTeam('read', 'stranger');
    for (const user of ['stranger', 'maintainer'] as const) {
      await call(user, `POST /repos/acme/app/pulls/${number}/reviews`, {
        event: 'REQUEST_CHANGES',
        body: 'More',
      });
    }
    expect(await call('bot', 'GET /repos/acme/app/assignees')).toContainEqual(
      expect.objectContaining({ login: 'stranger' }),
    );
    expect(await forge.canWrite('stranger', number)).toBe(false);
    expect(await forge.canWrite('maintainer', number)).toBe(true);
  } finally {
    await gitea.stop();
  }
});
