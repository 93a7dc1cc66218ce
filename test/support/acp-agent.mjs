// An ACP agent that does what the first word in its task's <act> tag says, most of it badly.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (fields) =>
  send({ method: 'session/update', params: { sessionId: '1', update: fields } });
const say = (text) =>
  update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
let model = 'none';
let notes;

const ACTS = {
  finish(id) {
    const key = process.env.PROJECT_KEY;
    for (let step = 0; step < 250; step += 1) {
      console.log('A debug line');
      update({ sessionUpdate: 'plan', entries: [] });
    }
    update({ sessionUpdate: 'tool_call', toolCallId: 'c', title: 'bash', rawInput: {} });
    const call = { sessionUpdate: 'tool_call_update', toolCallId: 'c' };
    update({ ...call, status: 'in_progress', rawInput: { command: 'npm test' } });
    update({ ...call, status: 'failed', rawOutput: '1 \u001b]0;title\u0007failing' });
    update({
      sessionUpdate: 'usage_update',
      used: 1,
      size: 2,
      cost: { amount: 0.25, currency: 'USD' },
    });
    for (const text of [
      'Outcome: fini',
      `shed\n## Summary\nUsed ${model} and `,
      key.slice(0, 9),
      key.slice(9),
    ]) {
      say(text);
    }
    send({ id, result: { stopReason: 'end_turn' } });
  },
  cutOff(id) {
    say('Outcome: finished\n## Summary\nDid the');
    send({ id, result: { stopReason: 'max_tokens' } });
  },
  hang: () => say('Still thinking'),
  crash: () => process.exit(3),
  garbage: () => setInterval(() => console.log('Segmentation fault\n'.repeat(50)), 10),
  limited: (id) => send({ id, error: { code: 429, message: 'Slow down' } }),
};

// It outlives its stdin and SIGTERM.
setInterval(() => {}, 1000);
process.on('SIGTERM', () => {});
console.log('A banner');

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
  if (method === 'session/new') {
    const option = { id: 'm', name: 'Model', category: 'model', type: 'select' };
    const configOptions = [{ ...option, currentValue: model, options: [] }];
    send({ id, result: { sessionId: '1', configOptions } });
  }
  if (method === 'session/set_config_option') {
    model = params.value;
    send({ id, result: { configOptions: [] } });
  }
  if (method === 'session/cancel') appendFileSync(notes, ' cancelled');
  if (method === 'session/prompt') {
    const [, act, file] = /<act>(\w+) (.*)<\/act>/.exec(params.prompt[0].text);
    notes = file;
    const daemon = spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
    appendFileSync(notes, `${process.pid} ${daemon.pid} `);
    ACTS[act](id);
  }
}
