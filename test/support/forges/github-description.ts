// GitHub's own description of its API, from @octokit/openapi. The stand-in is held to it.
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { ROOT } from '../processes.ts';

// oxlint-disable-next-line typescript/no-explicit-any -- 12 MB of JSON that has no types
export type Json = any;

const FILE = `${ROOT}/test/github-api/node_modules/@octokit/openapi/generated/api.github.com.json`;
const FORMATS: Record<string, string> = {
  uri: 'https://example.com/',
  'date-time': '2026-01-01T00:00:00Z',
  email: 'someone@example.com',
};

export function loadDescription() {
  const description: Json = JSON.parse(readFileSync(FILE, 'utf8'));
  const ajv = new Ajv({ strict: false, logger: false });
  addFormats.default(ajv);
  const validators = new Map<object, ReturnType<Ajv['compile']>>();

  const follow = (node: Json): Json =>
    node?.$ref
      ? follow(
          node.$ref
            .split('/')
            .slice(1)
            .reduce((at: Json, key: string) => at[key], description),
        )
      : node;

  /** With references put in place, and without OpenAPI's `nullable` where ajv refuses it. */
  function plain(node: Json): Json {
    if (Array.isArray(node)) return node.map(plain);
    if (typeof node !== 'object' || node === null) return node;
    const entries = Object.entries(follow(node)).filter(([key]) => !/^examples?$/.test(key));
    const { nullable, ...schema } = Object.fromEntries(entries.map(([k, v]) => [k, plain(v)]));
    return nullable ? { anyOf: [{ type: 'null' }, schema] } : schema;
  }

  function check(what: string, schema: Json, value: unknown) {
    const validate = validators.get(schema) ?? ajv.compile(plain(schema));
    validators.set(schema, validate);
    if (!validate(value)) throw new Error(`${what}: ${ajv.errorsText(validate.errors)}`);
  }

  /** Adds the dozens of fields that a reply must have, and that mean nothing to a test. */
  function fill(node: Json, value: Json): Json {
    const schema = follow(node);
    if (value === null || (value === undefined && schema.nullable)) return null;
    const [variant] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
    if (variant && !schema.properties) return value ?? fill(variant, value);
    if (schema.type === 'array') return (value ?? []).map((item: Json) => fill(schema.items, item));
    if (schema.type === 'object' || schema.properties) {
      const keys = new Set<string>([...(schema.required ?? []), ...Object.keys(value ?? {})]);
      const known = (key: string) => {
        if (!schema.properties?.[key]) throw new Error(`GitHub has no field named ${key}`);
        return schema.properties[key];
      };
      return Object.fromEntries([...keys].map((key) => [key, fill(known(key), value?.[key])]));
    }
    const blank = { string: FORMATS[schema.format] ?? '', boolean: false }[schema.type as string];
    return value ?? schema.enum?.[0] ?? blank ?? 0;
  }

  /** `route` is as GitHub writes it: `GET /repos/{owner}/{repo}/pulls`. */
  return function operation(route: string) {
    const [method, path] = route.split(' ') as [string, string];
    const {
      parameters = [],
      requestBody,
      responses,
    } = description.paths[path][method.toLowerCase()];
    const schemaOf = (part: Json) => follow(part)?.content?.['application/json']?.schema;
    return {
      checkRequest(query: URLSearchParams, body: Json) {
        for (const [name, text] of query) {
          const found = parameters
            .map(follow)
            .find((p: Json) => p.in === 'query' && p.name === name);
          if (!found) throw new Error(`${route} takes no ${name}`);
          check(`${route} ${name}`, found.schema, found.schema.type === 'integer' ? +text : text);
        }
        if (body === undefined) return;
        check(route, schemaOf(requestBody), body);
        const unknown = Object.keys(body).find((key) => !schemaOf(requestBody).properties[key]);
        if (unknown) throw new Error(`${route} takes no ${unknown}`);
      },
      reply(status: number, value: Json): Json {
        if (!responses[status]) throw new Error(`${route} never replies ${status}`);
        const schema = schemaOf(responses[status]);
        const filled = fill(schema, value);
        check(`${route} ${status}`, schema, filled);
        return filled;
      },
    };
  };
}
