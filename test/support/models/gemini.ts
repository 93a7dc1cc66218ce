import {
  type Block,
  type Dialect,
  halves,
  type ScriptedModel,
  type Step,
  sendEvents,
  sendJson,
  startScriptedModel,
  TOKENS_PER_REPLY,
} from './scripted-model.ts';

const USAGE = {
  promptTokenCount: TOKENS_PER_REPLY.input,
  candidatesTokenCount: TOKENS_PER_REPLY.output,
  totalTokenCount: TOKENS_PER_REPLY.input + TOKENS_PER_REPLY.output,
};

function toParts(block: Block): object[] {
  if ('tool' in block) {
    const functionCall = { name: block.tool, args: block.input };
    return [{ functionCall, thoughtSignature: btoa('scripted') }];
  }
  if ('thinking' in block) return [{ text: block.thinking, thought: true }];
  return halves(block.text).map((text) => ({ text }));
}

function toChunk(parts: object[], last: boolean): Record<string, unknown> {
  const candidate = { index: 0, content: { role: 'model', parts } };
  return last
    ? { candidates: [{ ...candidate, finishReason: 'STOP' }], usageMetadata: USAGE }
    : { candidates: [candidate] };
}

const dialect: Dialect = {
  generates: /:(stream)?generateContent$/i,
  fixed: { ':countTokens': { totalTokens: TOKENS_PER_REPLY.input } },
  errorBody: ({ status, error }) => ({ error: { code: status, ...error } }),
  reply(response, blocks, { path }) {
    const parts = blocks.flatMap(toParts);
    if (path.endsWith(':generateContent')) return sendJson(response, 200, toChunk(parts, true));
    sendEvents(
      response,
      parts.map((part, index) => toChunk([part], index === parts.length - 1)),
    );
  },
};

/** Speaks the Gemini generateContent API. */
export function startGeminiModel(script: Step[] = []): Promise<ScriptedModel> {
  return startScriptedModel(dialect, script);
}
