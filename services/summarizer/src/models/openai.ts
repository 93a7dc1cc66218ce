import OpenAI from 'openai';
import { z } from 'zod';
import { clientOptions, overHttp } from './http.ts';
import { type Connection, MAX_OUTPUT_TOKENS, type ModelReply, type Send } from './model.ts';

const DEFAULT_MODEL = 'gpt-5.4-mini';
const DEFAULT_URL = 'https://api.openai.com/v1';

const completionSchema = z.object({
  choices: z.array(
    z.object({
      message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
    }),
  ),
  usage: z
    .object({ prompt_tokens: z.number(), completion_tokens: z.number() })
    .optional()
    .catch(undefined),
});

export function connect({ name = DEFAULT_MODEL, url = DEFAULT_URL, key }: Connection): Send {
  const credentials: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  return overHttp(
    ({ system, prompt, schema }, { structured, deadline, signal }) =>
      new OpenAI(clientOptions(url, credentials, deadline)).chat.completions.create(
        {
          model: name,
          messages: [
            { role: 'system', content: system },
            { role: 'user', content: prompt },
          ],
          // A server too old for structured output knows the limit only by its former name.
          ...(structured
            ? {
                max_completion_tokens: MAX_OUTPUT_TOKENS,
                response_format: {
                  type: 'json_schema',
                  json_schema: { name: 'brief', strict: true, schema },
                },
              }
            : { max_tokens: MAX_OUTPUT_TOKENS }),
        },
        { signal },
      ),
    readCompletion,
  );
}

function readCompletion(body: unknown): ModelReply {
  const { choices, usage } = completionSchema.safeParse(body).data ?? {};
  const message = choices?.[0]?.message;
  if (!message) throw new Error('The reply is not a chat completion. Check DEBRIEF_MODEL_URL.');
  if (message.refusal) throw new Error('The model refused to answer.');
  return {
    text: message.content ?? '',
    tokens: usage && { input: usage.prompt_tokens, output: usage.completion_tokens },
  };
}
