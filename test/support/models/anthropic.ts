import {
  type Block,
  type Dialect,
  halves,
  newId,
  type ScriptedModel,
  type Step,
  sendEvents,
  sendJson,
  startScriptedModel,
  TOKENS_PER_REPLY,
} from './scripted-model.ts';

const SIGNATURE = btoa('scripted');
const USAGE = { input_tokens: TOKENS_PER_REPLY.input, output_tokens: TOKENS_PER_REPLY.output };

/** A content block, whole and as it is streamed. */
function toContent(block: Block): { whole: object; start: object; deltas: object[] } {
  if ('tool' in block) {
    const call = { type: 'tool_use', id: block.id ?? newId('toolu'), name: block.tool };
    return {
      whole: { ...call, input: block.input },
      start: { ...call, input: {} },
      deltas: halves(JSON.stringify(block.input)).map((partial_json) => ({
        type: 'input_json_delta',
        partial_json,
      })),
    };
  }
  if ('thinking' in block) {
    return {
      whole: { type: 'thinking', ...block, signature: SIGNATURE },
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [
        { type: 'thinking_delta', ...block },
        { type: 'signature_delta', signature: SIGNATURE },
      ],
    };
  }
  return {
    whole: { type: 'text', ...block },
    start: { type: 'text', text: '' },
    deltas: halves(block.text).map((text) => ({ type: 'text_delta', text })),
  };
}

const dialect: Dialect = {
  generates: /\/v1\/messages$/,
  fixed: { '/count_tokens': { input_tokens: TOKENS_PER_REPLY.input } },
  errorBody: ({ error }) => ({ type: 'error', error }),
  reply(response, blocks, { body }, stopReason) {
    const content = blocks.map(toContent);
    const message = { id: newId('msg'), type: 'message', role: 'assistant', model: body.model };
    const stop = {
      stop_reason:
        stopReason ?? (blocks.some((block) => 'tool' in block) ? 'tool_use' : 'end_turn'),
      stop_sequence: null,
    };
    if (!body.stream) {
      const whole = content.map((part) => part.whole);
      return sendJson(response, 200, { ...message, ...stop, content: whole, usage: USAGE });
    }
    const usage = { ...USAGE, output_tokens: 1 };
    sendEvents(response, [
      { type: 'message_start', message: { ...message, content: [], stop_reason: null, usage } },
      ...content.flatMap(({ start, deltas }, index) => [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: stop, usage: { output_tokens: USAGE.output_tokens } },
      { type: 'message_stop' },
    ]);
  },
};

/** Speaks the Anthropic Messages API. */
export function startAnthropicModel(script: Step[] = []): Promise<ScriptedModel> {
  return startScriptedModel(dialect, script);
}
