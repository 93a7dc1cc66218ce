import {
  type Block,
  type Dialect,
  newId,
  type ScriptedModel,
  type Step,
  sendEvents,
  startScriptedModel,
  TOKENS_PER_REPLY,
} from './scripted-model.ts';

const USAGE = {
  input_tokens: TOKENS_PER_REPLY.input,
  output_tokens: TOKENS_PER_REPLY.output,
  total_tokens: TOKENS_PER_REPLY.input + TOKENS_PER_REPLY.output,
};

function toItem(block: Block): object {
  if ('tool' in block) {
    return {
      type: 'function_call',
      id: newId('fc'),
      call_id: block.id ?? newId('call'),
      name: block.tool,
      namespace: block.namespace,
      arguments: JSON.stringify(block.input),
    };
  }
  if ('thinking' in block) {
    const summary = [{ type: 'summary_text', text: block.thinking }];
    return { type: 'reasoning', id: newId('rs'), summary };
  }
  const content = [{ type: 'output_text', text: block.text }];
  return { type: 'message', id: newId('msg'), role: 'assistant', content };
}

const dialect: Dialect = {
  generates: /\/responses$/,
  errorBody: ({ error }) => ({ error }),
  reply(response, blocks) {
    const id = newId('resp');
    sendEvents(response, [
      { type: 'response.created', response: { id } },
      ...blocks.map((block, output_index) => ({
        type: 'response.output_item.done',
        output_index,
        item: toItem(block),
      })),
      { type: 'response.completed', response: { id, usage: USAGE } },
    ]);
  },
};

/** Speaks the OpenAI Responses API. */
export function startOpenAiModel(script: Step[] = []): Promise<ScriptedModel> {
  return startScriptedModel(dialect, script);
}
