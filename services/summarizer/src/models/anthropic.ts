import Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';
import { clientOptionsFor, overHttp } from './http.ts';
import {
  type Connection,
  faultOf,
  MAX_OUTPUT_TOKENS,
  type ModelReply,
  type Send,
} from './model.ts';

const DEFAULT_MODEL = 'claude-haiku-4-5';
const DEFAULT_URL = 'https://api.anthropic.com';
/** The most that every model accepts. */
const OLDER_MODELS_TOKENS = 4096;

const messageSchema = z.object({
  content: z.array(z.object({ text: z.string().optional() })),
  stop_reason: z.string().nullish(),
  usage: z
    .object({ input_tokens: z.number(), output_tokens: z.number() })
    .optional()
    .catch(undefined),
});

export function connect({ name = DEFAULT_MODEL, url = DEFAULT_URL, key, env }: Connection): Send {
  const credentials: Record<string, string> = key ? { 'x-api-key': key } : {};
  const clientOptions = clientOptionsFor(url, credentials, env);
  return overHttp(
    ({ system, prompt, schema }, { structured, deadline, signal }) =>
      new Anthropic(clientOptions(deadline)).messages.create(
        {
          model: name,
          max_tokens: structured ? MAX_OUTPUT_TOKENS : OLDER_MODELS_TOKENS,
          system,
          messages: [{ role: 'user', content: prompt }],
          ...(structured && { output_config: { format: { type: 'json_schema', schema } } }),
        },
        { signal },
      ),
    readMessage,
  );
}

function readMessage(body: unknown): ModelReply {
  const message = messageSchema.safeParse(body).data;
  if (!message) throw new Error('The reply is not an Anthropic message. Check DEBRIEF_MODEL_URL.');
  const { content, stop_reason, usage } = message;
  return {
    text: content.map((block) => block.text ?? '').join(''),
    fault: faultOf(stop_reason),
    tokens: usage && { input: usage.input_tokens, output: usage.output_tokens },
  };
}
