// Turns a session's updates into the lines of the log.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { AcpRecord } from '@debrief/transcript';
import { Masker } from '../../output/mask.ts';

export class UpdatePrinter {
  readonly #print: (record: AcpRecord) => void;
  /** The calls that have not ended, each with all that has been said of it. */
  readonly #calls = new Map<string, ToolCallUpdate & { name: string; announced?: true }>();
  /** Text comes in pieces, each a line of the log. The runner would miss a secret that spans two. */
  readonly #masker: Masker;
  #saying: 'text' | 'thought' = 'text';
  #messageId: string | null | undefined;

  constructor(print: (record: AcpRecord) => void, secrets: string[]) {
    this.#print = print;
    this.#masker = new Masker(secrets);
  }

  add(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        // Two messages in a row would otherwise run together, and hide an `Outcome:` line.
        if (this.#messageId && update.messageId && update.messageId !== this.#messageId) {
          this.#say('text', '\n\n');
        }
        this.#messageId = update.messageId;
        if (update.content.type === 'text') this.#say('text', update.content.text);
        return;
      case 'agent_thought_chunk':
        if (update.content.type === 'text') this.#say('thought', update.content.text);
        return;
      case 'tool_call':
      case 'tool_call_update':
        return this.addCall(update);
      case 'plan': {
        const todos = update.entries.map(({ content, status }) => ({
          text: content,
          open: status !== 'completed',
        }));
        return this.#print({ acp: 'plan', todos });
      }
      case 'usage_update':
        if (update.cost?.currency === 'USD') this.#print({ acp: 'cost', usd: update.cost.amount });
        return;
      default:
        return;
    }
  }

  /** OpenCode names a call before it knows the input, so a call is printed once it has begun. */
  addCall(update: ToolCallUpdate): void {
    this.flush();
    this.#messageId = undefined;
    const id = update.toolCallId;
    const earlier = this.#calls.get(id);
    const name = earlier?.name ?? update.name ?? update.title ?? update.kind ?? 'tool';
    const call = { ...earlier, ...update, name };
    const { status, rawInput, announced } = call;
    const hasBegun = (status ?? 'pending') !== 'pending' || Object.keys(rawInput ?? {}).length > 0;
    if (hasBegun && !announced) this.#print({ acp: 'tool_call', id, name, input: rawInput ?? {} });

    if (status === 'completed' || status === 'failed') {
      this.#calls.delete(id);
      this.#print({ acp: 'tool_result', id, output: outputOf(call), failed: status === 'failed' });
    } else {
      this.#calls.set(id, { ...call, ...(hasBegun && { announced: true }) });
      if (announced) this.#print({ acp: 'tool_progress', id });
    }
  }

  flush(): void {
    this.#printText(this.#masker.end());
  }

  #say(acp: 'text' | 'thought', more: string): void {
    if (acp !== this.#saying) this.flush();
    this.#saying = acp;
    this.#printText(this.#masker.push(Buffer.from(more)));
  }

  #printText(bytes: Buffer): void {
    if (bytes.length > 0) this.#print({ acp: this.#saying, text: bytes.toString() });
  }
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) => {
    if (part.type === 'diff') return [`Changed ${part.path}`];
    return part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [];
  });
  if (texts.length > 0 || !rawOutput) return texts.join('\n');
  return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput);
}
