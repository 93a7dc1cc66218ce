// One turn of the protocol: greet, open a session, choose the model, send the prompt.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ClientContext,
  client,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type Stream,
} from '@agentclientprotocol/sdk';
import { messageOf, VERSION } from '@debrief/shared/util';
import type { AcpRecord } from '@debrief/transcript';
import { z } from 'zod';
import { AgentFault } from './agent-process.ts';
import type { Plan } from './plan.ts';
import { UpdatePrinter } from './updates.ts';

const GREETING_MS = 120_000;
const AUTH_REQUIRED = -32000;

/** Not yet a stable part of the protocol. */
const usageSchema = z.object({
  usage: z
    .object({ inputTokens: z.number(), outputTokens: z.number() })
    .transform(({ inputTokens: input, outputTokens: output }) => ({ input, output })),
});

class SessionMissing extends Error {}

export class AcpTurn {
  /** Set once the prompt is sent. Updates before then only replay the history. */
  sessionId: string | undefined;
  readonly #plan: Plan;
  readonly #print: (record: AcpRecord) => void;
  readonly #updates: UpdatePrinter;
  readonly #agent: ClientContext;

  constructor(plan: Plan, stream: Stream, print: (record: AcpRecord) => void) {
    this.#plan = plan;
    this.#print = print;
    this.#updates = new UpdatePrinter(print, plan.secrets);
    this.#agent = client({ name: 'debrief' })
      .onNotification('session/update', ({ params }) => {
        // A sub-agent has a session of its own, and its words must not pass for the summary.
        if (params.sessionId === this.sessionId) this.#updates.add(params.update);
      })
      .onRequest('session/request_permission', ({ params }) => this.#allow(params))
      .connect(stream).agent;
  }

  /** Gives the log's last line. `broken` rejects when the agent's process fails. */
  async run(broken: Promise<never>): Promise<AcpRecord> {
    // If the connection closes, wait for the agent's exit: "exited with code 1" is the better
    // error.
    const talking = this.#talk().catch(async (error: unknown) => {
      if (!(error instanceof RequestError)) await Promise.race([broken, sleep(3000)]);
      throw error;
    });
    const last = await Promise.race([talking, broken]).catch(describeError);
    this.#updates.flush();
    return last;
  }

  async cancel(): Promise<void> {
    const { sessionId } = this;
    if (sessionId) await this.#agent.notify('session/cancel', { sessionId });
  }

  async #talk(): Promise<AcpRecord> {
    await this.#greet();
    const session = await this.#open();
    const { sessionId } = session;
    const { model, prompt: text, save } = this.#plan;
    if (model) await this.#chooseModel(session, model);

    this.sessionId = sessionId;
    this.#print({ acp: 'session', session_id: sessionId });
    const reply = await this.#agent.request('session/prompt', {
      sessionId,
      prompt: [{ type: 'text', text }],
    });
    // The SDK gives a reply at once, but may still be handing out the updates that came before it.
    await sleep(0);
    const tokens = save ? undefined : usageSchema.safeParse(reply).data?.usage;
    return { acp: 'end', stop_reason: reply.stopReason, tokens };
  }

  async #greet(): Promise<void> {
    const greeting = this.#agent.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: 'debrief', version: VERSION },
      clientCapabilities: {},
    });
    if (await Promise.race([greeting, sleep(GREETING_MS)])) return;
    throw new AgentFault('It did not reply to `initialize`. Check that its command speaks ACP.');
  }

  async #open(): Promise<NewSessionResponse> {
    const { askServer, resume } = this.#plan;
    const place = { cwd: process.cwd(), mcpServers: [{ name: 'debrief', ...askServer, env: [] }] };
    if (!resume) return this.#agent.request('session/new', place);
    const { sessionId } = resume;
    try {
      return { ...(await this.#agent.request('session/load', { ...place, sessionId })), sessionId };
    } catch (error) {
      // A typing error in its config fails a new session too, and must not cost the conversation.
      await this.#agent.request('session/new', place);
      throw new SessionMissing(messageOf(error));
    }
  }

  async #chooseModel(
    { sessionId, configOptions }: NewSessionResponse,
    model: string,
  ): Promise<void> {
    const configId = configOptions?.find(({ category }) => category === 'model')?.id;
    const choosing = configId
      ? this.#agent.request('session/set_config_option', { sessionId, configId, value: model })
      : // Gemini still has the protocol's earlier way.
        this.#agent.request('session/set_model', { sessionId, modelId: model });
    await choosing.catch((error: unknown) => {
      throw new AgentFault(`It did not take agent.model ${model} (${messageOf(error)}).`);
    });
  }

  /** Nobody is there to ask. "Always" could be written into the user's own settings. */
  #allow({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    this.#updates.addCall(toolCall);
    const option =
      options.find(({ kind }) => kind === 'allow_once') ??
      options.find(({ kind }) => kind === 'allow_always');
    if (!option) return { outcome: { outcome: 'cancelled' } };
    return { outcome: { outcome: 'selected', optionId: option.optionId } };
  }
}

function describeError(error: unknown): AcpRecord {
  const failed = { acp: 'error', message: messageOf(error) } as const;
  if (error instanceof SessionMissing) return { ...failed, reason: 'session_missing' };
  if (!(error instanceof RequestError)) return { ...failed, reason: 'agent_error' };
  const { code, data } = error;
  const message = data ? `${error.message} ${JSON.stringify(data)}` : error.message;
  if (code === AUTH_REQUIRED) return { ...failed, message, reason: 'auth' };
  // Gemini gives its provider's HTTP status as the code.
  return { ...failed, message, ...(code >= 400 && code < 600 && { status: code }) };
}
