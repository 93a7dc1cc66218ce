// The thread that check.ts starts. Ajv is given no `loadSchema`, so a `$ref` never fetches anything.
import { parentPort, workerData } from 'node:worker_threads';
import { Ajv, type ErrorObject, MissingRefError, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { cutText } from '../task/limits.ts';
import { messageOf } from '../util/errors.ts';
import type { SchemaCheck } from './check.ts';
import type { JsonSchema } from './schema.ts';

const MISFITS_SHOWN = 20;
const LINE_BYTES = 300;
/** A reference that leads only to itself compiles, and overflows the stack on any value. */
const TRIAL_VALUES = [null, {}, [], '', 0];
/**
 * Ajv reads the older two as draft-07, which only adds to draft-06. Where draft-04 means something
 * else, in `id` and in `exclusiveMinimum: true`, Ajv refuses the schema.
 */
const DRAFTS = {
  '2020-12': Ajv2020,
  '2019-09': Ajv2019,
  'draft-07': Ajv,
  'draft-06': Ajv,
  'draft-04': Ajv,
};
const FROM_DRAFT_04 =
  'Write id as $id, and give exclusiveMinimum and exclusiveMaximum the limit itself, as later drafts do';

function compile({ $schema = '2020-12', $async, ...schema }: JsonSchema): ValidateFunction {
  // Ajv would answer with a promise, which reads as "it fits".
  if ($async) throw new Error('$async is not part of JSON Schema');
  const [, Draft] = Object.entries(DRAFTS).find(([name]) => String($schema).includes(name)) ?? [];
  if (!Draft) throw new Error(`$schema must name one of ${Object.keys(DRAFTS).join(', ')}`);
  const ajv = new Draft({ strict: false, allErrors: true, ownProperties: true, logger: false });
  formats.default(ajv);
  return ajv.compile(schema);
}

function findFault({ schema, result }: SchemaCheck): string | undefined {
  try {
    const fits = compile(JSON.parse(schema) as JsonSchema);
    if (result === undefined) {
      for (const value of TRIAL_VALUES) fits(value);
      return undefined;
    }
    return fits(JSON.parse(result)) ? undefined : describe(fits.errors ?? []);
  } catch (error) {
    const cause = cutText(messageOf(error), LINE_BYTES, '…');
    if (result !== undefined) return `cannot be checked: ${cause}`;
    return [`is not a usable JSON Schema: ${cause}`, adviceOn(error)].filter(Boolean).join('. ');
  }
}

function adviceOn(error: unknown): string | undefined {
  if (error instanceof MissingRefError || error instanceof RangeError) {
    return 'Each $ref must lead to another part of the schema itself';
  }
  const isOldForm = /keyword "id"|exclusiveM\w+ must be number/.test(messageOf(error));
  return isOldForm ? FROM_DRAFT_04 : undefined;
}

function describe(errors: ErrorObject[]): string {
  const lines = errors.slice(0, MISFITS_SHOWN).map(({ instancePath, message, params }) => {
    const named: unknown = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
    const detail = named === undefined ? '' : ` (${JSON.stringify(named)})`;
    return cutText(`${instancePath || 'the top level'} ${message}${detail}`, LINE_BYTES, '…');
  });
  const more = errors.length - lines.length;
  return `does not fit the schema: ${lines.join('; ')}${more > 0 ? `; and ${more} more` : ''}`;
}

parentPort?.once('message', () =>
  parentPort?.postMessage(findFault(workerData as SchemaCheck), []),
);
parentPort?.postMessage('ready', []);
