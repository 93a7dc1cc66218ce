import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { expect, test } from '@jest/globals';
import { freePort } from '../support/processes.ts';
import { useCluster } from '../support/use-cluster.ts';
import { describeInBrowser, link, region, useBrowser } from './browser.ts';

const BASE = '/tools/debrief';

describeInBrowser('under a path of a proxy', () => {
  const cluster = useCluster({ runners: 0, summarizers: 0 });
  const browser = useBrowser(cluster);

  test.each([
    ['takes the path off', (path: string) => path.slice(BASE.length)],
    ['passes the path on', (path: string) => path],
  ])('the page and the dashboard work when the proxy %s', async (name, rewrite) => {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}${BASE}`;
    const api = await cluster.startApi({ DEBRIEF_URL: url });
    const strays: string[] = [];
    const proxy = createServer((req, res) => {
      const { url: path = '', method, headers } = req;
      if (!path.startsWith(`${BASE}/`)) return void res.writeHead(404).end(`${strays.push(path)}`);
      const forwarded = request(api.url + rewrite(path), { method, headers }, (reply) => {
        reply.pipe(res.writeHead(reply.statusCode!, reply.headers));
      });
      req.pipe(forwarded.on('error', () => res.destroy()));
    });
    await once(proxy.listen(port, '127.0.0.1'), 'listening');
    const task = await api.client.createTask({ instructions: name });

    const page = await browser.open('/', { url });
    await link(page, name).click();
    await page.waitForURL(task.url);
    await page.reload();
    await region(page, 'Overview').waitFor();
    await link(page, 'Runners').click();
    await page.locator(`a[href="${BASE}/admin/queues"]`).click();
    await page.getByText('runs-claude').first().waitFor();

    expect(strays).toEqual([]);
    proxy.close().closeAllConnections();
    await api.end('SIGKILL');
  });
});
