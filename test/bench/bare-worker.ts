// The baseline: a BullMQ worker that spawns a job's command, and does nothing else.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Worker } from 'bullmq';
import { Redis } from 'ioredis';

const connection = new Redis(process.env.REDIS_URL!, { maxRetriesPerRequest: null });
const worker = new Worker<string[]>(
  'bare',
  async ({ data: [program, ...args] }) => {
    const child = spawn(program!, args);
    const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
    return output;
  },
  { connection, concurrency: 16 },
);
await worker.waitUntilReady();
console.log('ready');
