// Three runners, two APIs and two summarizers, each behind proxies of its own, and the faults
// that can befall them. Every fault heals before it returns.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, TestService } from '../support/cluster.ts';
import { freePort } from '../support/processes.ts';
import { type Proxy, startProxy } from '../support/proxy.ts';
import { asSoonAs, until } from '../support/wait.ts';
import type { Random } from './random.ts';

export const LEASE_SECONDS = 4;

interface Member {
  name: string;
  process: TestService;
  proxies: { mongo: Proxy; redis: Proxy };
  restart(): Promise<void>;
}

export async function startFleet(cluster: Cluster, random: Random) {
  const killed: TestService[] = [];
  async function startMember(
    name: string,
    start: Cluster['startRunner'],
    extra = {},
  ): Promise<Member> {
    const proxies = {
      mongo: await startProxy(cluster.mongod.port),
      redis: await startProxy(cluster.redis.port),
    };
    const env = {
      MONGODB_URL: `mongodb://127.0.0.1:${proxies.mongo.port}/debrief`,
      REDIS_URL: `redis://127.0.0.1:${proxies.redis.port}`,
      DEBRIEF_RUNNER_NAME: name,
      ...extra,
    };
    const member = {
      name,
      proxies,
      process: await start(env),
      async restart() {
        await member.process.end('SIGKILL');
        killed.push(member.process);
        member.process = await start(env);
      },
    };
    return member;
  }

  await cluster.api.end();
  const ports = [cluster.api.port, `${await freePort()}`];
  const [apis, runners, summarizers] = await Promise.all([
    Promise.all(
      ports.map((port) => startMember(`api-${port}`, cluster.startApi, { DEBRIEF_PORT: port })),
    ),
    Promise.all([1, 2, 3].map((n) => startMember(`runner-${n}`, cluster.startRunner))),
    Promise.all([1, 2].map((n) => startMember(`summarizer-${n}`, cluster.startSummarizer))),
  ]);
  const members = [...apis, ...runners, ...summarizers];
  const oneOf = (group: Member[]) => group[random.below(group.length)]!;

  const tasks = cluster.db.collection('tasks');
  const leasedBy = ({ name }: Member) => ({
    'run.runner': name,
    lease_renewed_at: { $exists: true },
  });
  /** A fault that meets an idle runner proves nothing. */
  function busyRunner() {
    const candidates = random.shuffled(runners);
    return until('a busy runner', async () => {
      for (const runner of candidates) if (await tasks.findOne(leasedBy(runner))) return runner;
      return undefined;
    });
  }
  /** It comes back just as another run has taken its place, which is when fencing matters. */
  async function leasesTaken(runner: Member) {
    const leased = { _id: { $in: await tasks.distinct('_id', leasedBy(runner)) } };
    await until(
      `the leases of ${runner.name} to be taken`,
      async () => !(await tasks.findOne(leasedBy(runner))),
    );
    const lost = { ...leased, state: 'queued', 'run.reason': 'runner_lost' };
    await asSoonAs(
      `a task of ${runner.name} to run elsewhere`,
      async () =>
        !(await tasks.findOne(lost)) || (await tasks.findOne({ ...leased, state: 'running' })),
      // It goes to the back of the queue, which on a busy machine is a hundred tasks long.
      600_000,
    ).catch(async (cause: unknown) => {
      const projection = { state_reason: 1, error: 1, faults: 1, held_until: 1, updated_at: 1 };
      const waiting = JSON.stringify(await tasks.find(lost, { projection }).toArray());
      const queued = await tasks.countDocuments({ state: 'queued' });
      throw new Error(`Of ${queued} queued tasks, these never ran again: ${waiting}`, { cause });
    });
  }

  async function freeze(proxies: Proxy[], during: () => Promise<unknown>) {
    for (const proxy of proxies) proxy.freeze();
    await during().finally(() => {
      for (const proxy of proxies) proxy.thaw();
    });
  }
  const aWhile = () => sleep(500 + random.below(LEASE_SECONDS * 1000));

  const faults: Record<string, () => Promise<unknown>> = {
    'kill an API': () => oneOf(apis).restart(),
    'kill a summarizer': () => oneOf(summarizers).restart(),
    'kill a runner': async () => (await busyRunner()).restart(),
    'kill mongod': () => busyRunner().then(() => cluster.mongod.restart()),
    'wipe Redis': () => busyRunner().then(() => cluster.redis.restart()),
    async 'pause a runner past its lease'() {
      const runner = await busyRunner();
      runner.process.signal('SIGSTOP');
      await leasesTaken(runner).finally(() => runner.process.signal('SIGCONT'));
    },
    async 'cut every connection'() {
      await busyRunner();
      for (const { proxies } of members) for (const proxy of Object.values(proxies)) proxy.cut();
    },
    async "freeze a runner's connections past its lease"() {
      const runner = await busyRunner();
      await freeze(Object.values(runner.proxies), () => leasesTaken(runner));
    },
    'freeze MongoDB for all': () =>
      freeze(
        members.map(({ proxies }) => proxies.mongo),
        aWhile,
      ),
    'freeze Redis for all': () =>
      freeze(
        members.map(({ proxies }) => proxies.redis),
        aWhile,
      ),
  };

  return {
    urls: ports.map((port) => `http://127.0.0.1:${port}`),
    faults,
    /** A service that no fault killed must not have died of one. */
    members,
    /** What each process logged, those that were killed included. */
    logs: () => [...killed, ...members.map(({ process }) => process)].map(({ output }) => output()),
    close: () =>
      Promise.all(members.flatMap(({ proxies }) => [proxies.mongo.close(), proxies.redis.close()])),
  };
}
