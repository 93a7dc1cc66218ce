// The shipped alert rules, run by promtool on what a real fleet's /metrics said before and after.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { ROOT } from '../support/processes.ts';
import { findPromtool } from '../support/promtool.ts';
import { finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

type Scrape = Map<string, number>;

const RULES = join(ROOT, 'monitoring/alerts.yml');
const MINUTES = 10;

let receiverStatus = 200;
const receiver = createServer((_, res) => res.writeHead(receiverStatus).end());
afterAll(() => receiver.close().closeAllConnections());
const cluster = useCluster(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const DEBRIEF_WEBHOOK_URL = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const DEBRIEF_WEBHOOK_SECRET = `whsec_${Buffer.alloc(32, 1).toString('base64')}`;
  return { env: { DEBRIEF_WEBHOOK_URL, DEBRIEF_WEBHOOK_SECRET } };
});

function scrape(wanted: (found: Scrape) => unknown = () => true): Promise<Scrape> {
  return until('the metrics', async () => {
    const text = await (await cluster.request('/metrics')).text();
    const samples = [...text.matchAll(/^(debrief_\S+) (\S+)$/gm)];
    const found = new Map(samples.map(([, series, value]) => [series!, Number(value)]));
    return wanted(found) ? found : undefined;
  });
}

async function promtool(args: string[], content: object) {
  const file = join(cluster.dir, 'promtool.yml');
  await writeFile(file, JSON.stringify(content));
  const { all, exitCode } = await execa(await findPromtool(), [...args, file], {
    all: true,
    reject: false,
  });
  expect({ all, exitCode }).toMatchObject({ exitCode: 0 });
}

/** Plays `before` for a while and then `after`, and expects just these alerts ten minutes later. */
function expectAlerts(before: Scrape, after: Scrape, alerts: string[]) {
  const input_series = [...after].map(([series, value]) => {
    // A wait that has begun grows with the clock.
    const step = series.includes('oldest_wait_seconds') && value > 0 ? 60 : 0;
    const earlier = before.has(series) ? `${before.get(series)}+0x4` : '_x5';
    return { series, values: `${earlier} ${value}+${step}x${MINUTES}` };
  });
  input_series.push({ series: 'up{job="debrief"}', values: `1+0x${5 + MINUTES}` });
  const firing = {
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: `${5 + MINUTES}m`,
    exp_samples: alerts.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
  };
  return promtool(['test', 'rules'], {
    rule_files: [RULES],
    tests: [{ interval: '1m', input_series, promql_expr_test: [firing] }],
  });
}

const settled = (found: Scrape) => found.get('debrief_webhook_backlog') === 0;
const ended = (found: Scrape, reason: string) =>
  [...found].some(([series, value]) => series.includes(`reason="${reason}"`) && value > 0);

test('a cancel fires no alert', async () => {
  const before = await scrape();
  const { id } = await cluster.client.createTask(shellTask('sleep 600'));
  await cluster.waitForTask(id, (task) => task.state === 'running');
  await cluster.client.cancel(id);
  const after = await scrape((found) => ended(found, 'cancelled') && settled(found));
  await expectAlerts(before, after, []);
});

test("an agent type's first failure fires an alert", async () => {
  const before = await scrape();
  await cluster.runTask(shellTask('exit 3'));
  const after = await scrape((found) => ended(found, 'agent_error') && settled(found));
  await expectAlerts(before, after, ['DebriefRunsFailing']);
});

test('a webhook backlog fires an alert', async () => {
  const before = await scrape();
  receiverStatus = 500;
  const { id } = await cluster.runTask(shellTask(finish()));
  const after = await scrape((found) => found.get('debrief_webhook_oldest_wait_seconds'));
  await expectAlerts(before, after, ['DebriefWebhookBacklog']);
  await cluster.client.deleteTask(id);
});

test('a dead summarizer fires an alert', async () => {
  const before = await scrape(settled);
  await cluster.summarizers[0]!.end();
  const after = await scrape((found) => found.get('debrief_summarizers') === 0);
  await expectAlerts(before, after, ['DebriefNoSummarizer']);
});

test("the dashboard's queries parse, and they and the rules name only metrics that exist", async () => {
  const dashboard = readFileSync(join(ROOT, 'monitoring/grafana.json'), 'utf8');
  const panels: { targets: { expr: string }[] }[] = JSON.parse(dashboard).panels;
  const rules = panels.map(({ targets }, i) => ({ record: `panel_${i}`, expr: targets[0]!.expr }));
  await promtool(['check', 'rules'], { groups: [{ name: 'panels', rules }] });

  const served = [...(await scrape()).keys()].map((series) => series.split('{')[0]);
  const named = (dashboard + readFileSync(RULES, 'utf8')).match(/debrief_\w+/g)!;
  expect(named.filter((name) => !served.includes(name))).toEqual([]);
});
