import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { AGENT_CLIS_PATH, agentEnvironment } from '../support/agent-clis.ts';
import { startAnthropicModel } from '../support/models/anthropic.ts';
import type { Block } from '../support/models/scripted-model.ts';
import { finalMessage } from '../support/shell-agent.ts';
import { alternate, type Row, ratioRow, runToEnd, timeMs, withCluster } from './measure.ts';

const PROMPT = 'Write hello.txt, and check it.';
const TURNS: Block[] = [
  { tool: 'Bash', input: { command: 'echo hello > hello.txt' } },
  { tool: 'Bash', input: { command: 'cat hello.txt' } },
  { text: finalMessage('Wrote hello.txt.') },
];
const BARE_FLAGS =
  '-p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash';

export function claude(): Promise<Row[]> {
  return withCluster({ runners: 0 }, async (cluster) => {
    const model = await startAnthropicModel();
    const env = await agentEnvironment(join(cluster.dir, 'home'), { claude: model });
    await cluster.startRunner(env);

    const timed = (run: (folder: string) => Promise<unknown>) => async () => {
      model.reset();
      model.add(...TURNS.map((block) => ({ blocks: [block], delayMs: 250 })));
      const folder = await mkdtemp(join(cluster.dir, 'bare-'));
      const ms = await timeMs(() => run(folder));
      if (model.requests.length !== TURNS.length)
        throw new Error('Claude did not follow the script.');
      return ms;
    };
    const debrief = timed(() => runToEnd(cluster, { instructions: PROMPT }));
    const bare = timed((cwd) =>
      execa(join(AGENT_CLIS_PATH, 'claude'), BARE_FLAGS.split(' '), {
        cwd,
        env,
        extendEnv: false,
        input: PROMPT,
      }),
    );

    await alternate(1, debrief, bare);
    const times = await alternate(7, debrief, bare).finally(() => model.close());
    return [
      ratioRow(
        'A real `claude` task of three turns, POST to `completed`',
        'ms',
        times,
        'at most',
        1.05,
      ),
    ];
  });
}
