import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import { TOKEN } from '../support/cluster.ts';
import { createRepo } from '../support/git.ts';
import { expectProblem } from '../support/http.ts';
import { byRun, finish, shellTask } from '../support/shell-agent.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0, env: { DEBRIEF_LEASE_SECONDS: '15' } });
const MB = 1024 * 1024;
const png = () => Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), randomBytes(MB + 5)]);
const sha = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
const upload = async (name: string, client = cluster.client) =>
  (await client.uploadFile(name, Buffer.from(name))).id;
/** A task that no runner here takes. */
const unrun = { instructions: 'Look at this', agent: { type: 'codex' } };

test('attached files reach the agent byte for byte, in a sandbox and on another runner, and are never committed', async () => {
  const { debrief, json } = cliOf(cluster);
  const [first, second, file] = [png(), png(), join(cluster.dir, 'my shot é.png')];
  const look = `(cd "$DEBRIEF_ATTACHMENTS" && sha256sum *); echo "$REST" | grep -F -e "$DEBRIEF_ATTACHMENTS" -e .png`;
  const { instructions } = shellTask(`${look}; ${byRun('echo 1 > a', 'git add -A')}; ${finish()}`);
  const log = async (id: string) => (await cluster.client.getLog(id)).text();

  const runner = await cluster.startRunner();
  await writeFile(file, first);
  const flags = ['--agent', 'shell', '--repo', createRepo(cluster.dir), '--sandbox'];
  const run = ['run', instructions, ...flags, '--attach', file, '--idempotency-key', 'shot'];
  const { id } = await json(run);
  expect((await json(run)).id).toBe(id);
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done', sandbox: true });
  expect(await log(id)).toContain(`${sha(first)}  my shot é.png\n`);
  expect(await log(id)).toMatch(/which is now .*\n- my shot é\.png\n/);

  await runner.end();
  await cluster.startRunner();
  await writeFile(file, second);
  expect(await debrief(['say', id, 'Again', '--attach', file])).toMatchObject({ exitCode: 0 });
  expect(await cluster.waitForTask(id)).toMatchObject({ git: { files_changed: 1 } });
  expect(await log(id)).toContain(`${sha(first)}  my shot é.png\n`);
  expect(await log(id)).toContain(`${sha(second)}  my shot é-2.png\n`);
  expect(await log(id)).toContain('- my shot é-2.png (sent with a follow-up)');

  const { data } = await cluster.client.listAttachments(id);
  expect(data.map(({ name }) => name)).toEqual(['my shot é.png', 'my shot é-2.png']);
  const download = await cluster.client.getAttachment(id, data[1]!.id);
  expect(download.headers.get('content-disposition')).toMatch(/^attachment/);
  expect(sha(Buffer.from(await download.arrayBuffer()))).toBe(sha(second));
});

test.each(['../up.png', '/tmp/x', 'a\\b', '..', '.', '', 'a\0b', 'a\nb'])(
  'the name %j, which could place a file elsewhere, is refused',
  async (name) => {
    const problem = { status: 400, errors: [{ field: 'name' }] };
    await expect(upload(name)).rejects.toMatchObject({ problem });
  },
);

test.each([
  ['declares its size', { 'content-length': 25 * MB + 1 }, 1],
  ['does not', {}, 25 * MB + 1],
])('a file over the limit that %s is refused before its end', async (_, declared, sent) => {
  const headers = { authorization: `Bearer ${TOKEN}`, ...declared };
  const sending = request(`${cluster.url}/api/files?name=big`, { method: 'POST', headers });
  sending.write(Buffer.alloc(sent));
  const [reply] = (await once(sending, 'response')) as [IncomingMessage];
  expect(reply.statusCode).toBe(413);
  sending.on('error', () => {}).destroy();
});

test('the typed client is told why a file is too large, and one at the limit is taken', async () => {
  const over = cluster.client.uploadFile('big', Buffer.alloc(25 * MB + 1));
  await expect(over).rejects.toThrow('over the limit of 25 MB');
  expect(await cluster.client.uploadFile('big', Buffer.alloc(25 * MB))).toMatchObject({
    size: 25 * MB,
  });
});

test("a member can attach its own files and its project's, and no one else's", async () => {
  const defaults = { sandbox: true, attachments: [await upload('style.md')] };
  await cluster.client.putProject('ours', { defaults });
  const [ann, bob] = [
    await tokenFor(cluster, 'member', ['ours']),
    await tokenFor(cluster, 'member', ['ours']),
  ];
  const attachments = [await upload('anns.txt', ann.client)];
  const task = { ...unrun, project: 'ours' };

  expect(await ann.client.createTask({ ...task, attachments })).toMatchObject({ attachments });
  await expectProblem(
    bob.send('POST', '/api/tasks', { ...task, attachments }),
    400,
    'invalid_request',
  );
  const bobs = await bob.client.createTask(task);
  expect(bobs.attachments).toEqual(defaults.attachments);
  const path = `/api/tasks/${bobs.id}`;
  const message = { content: 'And this', attachments };
  await expectProblem(bob.send('POST', `${path}/messages`, message), 400, 'invalid_request');
  await expectProblem(bob.send('GET', `${path}/attachments/${attachments[0]}`), 404, 'not_found');
});

test('files that no task or project uses expire, with their bytes', async () => {
  const names = ['task', 'follow-up', 'project', 'deleted', 'unused'];
  const ids = await Promise.all(names.map((name) => upload(name)));
  const { id } = await cluster.client.createTask({ ...unrun, attachments: [ids[0]!] });
  await cluster.client.sendMessage(id, { content: 'More', attachments: [ids[1]!] });
  await cluster.client.putProject('shared', { defaults: { attachments: [ids[2]!] } });
  const deleted = await cluster.client.createTask({ ...unrun, attachments: [ids[3]!] });
  await cluster.client.deleteTask(deleted.id);

  const uploads = cluster.db.collection<{ _id: string; name: string }>('uploads');
  const dayIsUp = { kept_until: new Date(0) };
  await uploads.updateMany({ _id: { $in: ids } }, { $set: dayIsUp });
  await until('the sweep', async () => (await uploads.countDocuments(dayIsUp)) === 0);

  const left = await uploads.find({ _id: { $in: ids } }).toArray();
  expect(left.map(({ name }) => name).toSorted()).toEqual(['follow-up', 'project', 'task']);
  const parts = cluster.db.collection<{ _id: string }>('file_parts');
  expect(await parts.countDocuments({ _id: new RegExp(`^(${ids.join('|')})`) })).toBe(3);
  const late = cluster.client.createTask({ ...unrun, attachments: [ids[4]!] });
  await expect(late).rejects.toThrow('upload it again');
});
