import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { newTask } from '../../task/create.ts';
import { publicRow, publicTask } from '../../task/public.ts';
import { createTaskSchema } from '../../task/requests.ts';
import { runSchema } from '../../task/run.ts';
import { taskSchema } from '../../task/schema.ts';
import { checkDocument } from '../models.ts';
import { RUN_FIELDS } from './run.ts';
import { INTERACTION_FIELDS, TASK_FIELDS } from './task.ts';

const STORED_AS = { string: String, number: Number, integer: Number, boolean: Boolean };

describe.each([
  // `derived` are the public fields that are made from others when they are read.
  {
    name: 'Task',
    zod: taskSchema,
    fields: TASK_FIELDS,
    derived: [
      'url',
      'not_before',
      'runner',
      'run_kind',
      'phase',
      'last_output_at',
      'result_schema',
    ],
  },
  { name: 'Run', zod: runSchema, fields: RUN_FIELDS, derived: ['verify', 'kind'] },
  {
    name: 'Interaction',
    zod: taskSchema.shape.interactions.unwrap().element,
    fields: INTERACTION_FIELDS,
    derived: [],
  },
])('the mongoose schema of $name', ({ zod, fields, derived }) => {
  const stored = new Map(Object.entries(fields));
  const published = Object.entries<z.ZodType>(zod.shape).filter(
    ([key]) => !derived.some((name) => name === key),
  );

  test.each(published)('has %s as zod describes it', (key, schema) => {
    expect([...stored.keys()]).toContain(key);
    const field = stored.get(key)!;
    expect({ required: field.required === true }).toEqual({
      required: !schema.safeParse(undefined).success,
    });
    // A `shaped` field is checked by zod itself.
    if (field.validate) return;
    const described = z.toJSONSchema(schema);
    const { type, enum: values } =
      Object.values(described.$defs ?? {}).find(() => described.$ref ?? described.allOf) ??
      described;
    if (type === 'array') expect(field.type).toBeInstanceOf(Array);
    else if (type === 'object') expect(field.type).toHaveProperty('paths');
    else expect(field.type).toBe(STORED_AS[type as keyof typeof STORED_AS]);
    expect(field.enum).toEqual(values);
  });
});

describe('a task that is about to be stored', () => {
  const request = createTaskSchema.parse({
    instructions: 'Fix the build.',
    tags: ['ci'],
    metadata: { 'ticket.id': '$7' },
    agent: { type: 'codex', fallback: [{ type: 'claude' }] },
    repo: { url: 'https://example.com/app.git' },
  });
  const task = newTask(request, { by: 'tester', now: new Date() });
  const check = (change: object) => checkDocument('tasks', { _id: task.id, ...task, ...change });
  const answer = { type: 'answer', content: '', timestamp: task.created_at };

  test('passes as it is made, and with an empty text', async () => {
    await expect(check({ interactions: [answer] })).resolves.toBeUndefined();
  });

  test.each([
    ['delivery', { delivery: undefined }],
    ['faults', { faults: '3' }],
    ['state', { state: 'asleep' }],
    ['agent', { agent: { model: 'no type' } }],
    ['colour', { colour: 'red' }],
    ['mood', { interactions: [{ ...answer, mood: 'glad' }] }],
    ['run.id', { run: { number: 1 } }],
    // Services of release 0.1 would take it for their retry backoff, and unset it.
    ['not_before', { not_before: task.created_at }],
  ])('is refused by name for a wrong %s', async (field, change) => {
    await expect(check(change)).rejects.toThrow(field);
  });

  test("never shows an old runner's backoff as `not_before`", () => {
    const written = { ...task, not_before: task.created_at };
    expect(publicTask(written, '')).not.toHaveProperty('not_before');
    expect(publicRow(written, '')).not.toHaveProperty('not_before');
  });
});
