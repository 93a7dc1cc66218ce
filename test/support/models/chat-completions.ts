import {
  type Dialect,
  type ScriptedModel,
  type Step,
  sendJson,
  startScriptedModel,
  TOKENS_PER_REPLY,
} from './scripted-model.ts';

const dialect: Dialect = {
  generates: /\/chat\/completions$/,
  errorBody: ({ error }) => ({ error }),
  reply(response, blocks, _, stop = 'stop') {
    const content = blocks.map((block) => ('text' in block ? block.text : '')).join('');
    sendJson(response, 200, {
      choices: [{ index: 0, finish_reason: stop, message: { role: 'assistant', content } }],
      usage: { prompt_tokens: TOKENS_PER_REPLY.input, completion_tokens: TOKENS_PER_REPLY.output },
    });
  },
};

/** Speaks OpenAI's Chat Completions API, without streaming. */
export function startChatModel(script: Step[] = []): Promise<ScriptedModel> {
  return startScriptedModel(dialect, script);
}
