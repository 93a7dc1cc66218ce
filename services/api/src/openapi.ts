// The document is made from the declarations that validate requests, so the two cannot differ.
import { problemSchema, taskIdSchema } from '@debrief/shared/task';
import { VERSION } from '@debrief/shared/util';
import { z } from 'zod';
import {
  createDocument,
  type oas31,
  type ZodOpenApiOperationObject,
  type ZodOpenApiPathsObject,
  type ZodOpenApiResponsesObject,
} from 'zod-openapi';
import type { ZodOpenApiOverride } from 'zod-openapi/api';
import { SESSION_COOKIE } from './auth/cookie.ts';
import { webhookPayloadSchema } from './delivery/contract.ts';
import type { Operation } from './http/endpoint.ts';

const WEBHOOK: ZodOpenApiOperationObject = {
  operationId: 'statusChanged',
  summary: "A task's status changed",
  description: 'Sent to `DEBRIEF_WEBHOOK_URL` at least once, and signed as Standard Webhooks says.',
  security: [],
  requestParams: {
    header: z.object({
      'webhook-id': z.string(),
      'webhook-timestamp': z.string(),
      'webhook-signature': z.string(),
    }),
  },
  requestBody: {
    required: true,
    content: { 'application/json': { schema: webhookPayloadSchema } },
  },
  responses: { '2XX': { description: 'Accepted. After any other reply it is sent again.' } },
};

const RAW_BODY: ZodOpenApiOperationObject['requestBody'] = {
  required: true,
  content: { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } },
};

export function describeApi(operations: Operation[]): ReturnType<typeof createDocument> {
  const paths: ZodOpenApiPathsObject = {};
  for (const operation of operations) {
    paths[operation.path] = { ...paths[operation.path], [operation.method]: describe(operation) };
  }
  const document = createDocument(
    {
      openapi: '3.1.0',
      info: {
        title: 'Debrief',
        version: VERSION,
        description: 'Runs coding agents unattended, and says which tasks need you.',
        license: { name: 'MIT', identifier: 'MIT' },
      },
      servers: [{ url: '/' }],
      security: [{ token: [] }, { cookie: [] }],
      paths,
      webhooks: { statusChanged: { post: WEBHOOK } },
      components: {
        securitySchemes: {
          token: { type: 'http', scheme: 'bearer' },
          cookie: {
            type: 'apiKey',
            in: 'cookie',
            name: SESSION_COOKIE,
            description: '`Set-Cookie` adds a suffix for this installation. Either name works.',
          },
        },
      },
    },
    { override: allowForAdditions },
  );
  for (const { get } of Object.values(document.paths ?? {})) allowSingleValues(get?.parameters);
  return document;
}

/** A filter that may be repeated also takes one value, and a generated client must allow both. */
function allowSingleValues(parameters: oas31.OperationObject['parameters'] = []): void {
  for (const parameter of parameters) {
    if (!('schema' in parameter) || !parameter.schema || !('items' in parameter.schema)) continue;
    const { items } = parameter.schema;
    if (items) parameter.schema = { anyOf: [items, parameter.schema] };
  }
}

const allowForAdditions: ZodOpenApiOverride = ({ io, jsonSchema }) => {
  // Replies may gain fields, and a client that checks them must not break when they do.
  if (io === 'output' && jsonSchema.additionalProperties === false) {
    delete jsonSchema.additionalProperties;
  }
  // Generators make a field with a default required, which is wrong of a request.
  if (io === 'input' && jsonSchema.default !== undefined) {
    const note = `Defaults to ${JSON.stringify(jsonSchema.default)}.`;
    jsonSchema.description = [jsonSchema.description, note].filter(Boolean).join(' ');
    delete jsonSchema.default;
  }
};

function describe(operation: Operation): ZodOpenApiOperationObject {
  const { name, summary, access, memberFields, path, params, query, headers, body } = operation;
  const inPath = { ...(path.includes('{id}') && { id: taskIdSchema }), ...params?.shape };
  return {
    operationId: name,
    summary,
    ...(access === 'public' ? { security: [] } : { 'x-role': access }),
    ...(memberFields && { description: `A member may give only: ${memberFields.join(', ')}.` }),
    requestParams: {
      ...(path.includes('{') && { path: z.object(inPath) }),
      ...(query && { query }),
      ...(headers && { header: headers }),
    },
    ...(body && {
      requestBody: {
        required: !body.safeParse({}).success,
        content: { 'application/json': { schema: body } },
      },
    }),
    ...(operation.rawBody && { requestBody: RAW_BODY }),
    responses: describeReplies(operation),
  };
}

function describeReplies({ path, reply, problems }: Operation): ZodOpenApiResponsesObject {
  const { status = 200, description, schema, stream } = reply;
  const content = schema
    ? { 'application/json': { schema } }
    : stream && { [stream]: { schema: z.string() } };
  const refusals = Object.entries({
    ...(path.includes('{id}') && { 404: 'There is no such task.' }),
    ...problems,
    default: 'Bad input, a missing token, too low a role, a limit or an outage. `code` says which.',
  }).map(([code, meaning]) => [
    code,
    { description: meaning, content: { 'application/problem+json': { schema: problemSchema } } },
  ]);
  return {
    [status]: { description, ...(content && { content }) },
    ...Object.fromEntries(refusals),
  };
}
