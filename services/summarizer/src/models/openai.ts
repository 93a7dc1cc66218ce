import OpenAI from 'openai';
import { z } from 'zod';
import { clientOptionsFor, overHttp } from './http.ts';
import {
  type Connection,
  faultOf,
  MAX_OUTPUT_TOKENS,
  type ModelReply,
  type Send,
} from './model.ts';

const DEFAULT_MODEL = 'gpt-5.4-mini';
const DEFAULT_URL = 'https://api.openai.com/v1';

const completionSchema = z.object({
  choices: z.array(
    z.object({
      finish_reason: z.string().nullish().catch(undefined),
      message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
    }),
  ),
  usage: z
    .object({ prompt_tokens: z.number(), completion_tokens: z.number() })
    .optional()
    .catch(undefined),
});

export function connect({ name = DEFAULT_MODEL, url = DEFAULT_URL, key, env }: Connection): Send {
  const clientOptions = clientOptionsFor(url, credentialsFor(url, key), env);
  return overHttp(
    ({ system, prompt, schema }, { structured, deadline, signal }) =>
      new OpenAI(clientOptions(deadline)).chat.completions.create(
        {
          model: name,
          messages: [
            { role: 'system', content: system },
            { role: 'user', content: prompt },
          ],
          // Otherwise no limit is named: old servers know only `max_tokens`, which new ones refuse.
          ...(structured && {
            max_completion_tokens: MAX_OUTPUT_TOKENS,
            response_format: {
              type: 'json_schema',
              json_schema: { name: 'brief', strict: true, schema },
            },
          }),
        },
        { signal },
      ),
    readCompletion,
  );
}

/** Azure's versioned API takes a key in a header of its own. */
function credentialsFor(url: string, key: string | undefined): Record<string, string> {
  if (!key) return {};
  const azure = new URL(url).searchParams.has('api-version');
  return { authorization: `Bearer ${key}`, ...(azure && { 'api-key': key }) };
}

function readCompletion(body: unknown): ModelReply {
  const { choices, usage } = completionSchema.safeParse(body).data ?? {};
  const { message, finish_reason } = choices?.[0] ?? {};
  if (!message) throw new Error('The reply is not a chat completion. Check DEBRIEF_MODEL_URL.');
  return {
    text: message.content ?? '',
    fault: faultOf(message.refusal ? 'refusal' : finish_reason),
    tokens: usage && { input: usage.prompt_tokens, output: usage.completion_tokens },
  };
}
