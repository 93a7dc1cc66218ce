import type { Tokens, Usage } from '@debrief/shared/task';
import type { Reading } from './reading.ts';
import { asAmount, isFields } from './json.ts';

/** The CLIs agree on `input_tokens` and `output_tokens`, but not on the name of the cached part. */
export function parseTokens(usage: unknown, cachedKey: string): Tokens | undefined {
  if (!isFields(usage)) return undefined;
  const cached = asAmount(usage[cachedKey]) ?? 0;
  return {
    input: asAmount(usage.input_tokens) ?? 0,
    output: asAmount(usage.output_tokens) ?? 0,
    ...(cached > 0 && { cached }),
  };
}

export function addTokens(a: Tokens, b: Tokens): Tokens {
  const cached = (a.cached ?? 0) + (b.cached ?? 0);
  return { input: a.input + b.input, output: a.output + b.output, ...(cached > 0 && { cached }) };
}

/** Adds up the cost and tokens that a log reports. */
export class UsageTotals {
  readonly #usage: Usage = {};
  readonly #running = new Set<keyof Usage>();

  report({ cost_usd, tokens }: Usage, running: (keyof Usage)[]): void {
    const usage = this.#usage;
    if (cost_usd !== undefined) {
      usage.cost_usd = running.includes('cost_usd') ? cost_usd : cost_usd + (usage.cost_usd ?? 0);
    }
    if (tokens) {
      const replaces = running.includes('tokens');
      usage.tokens = usage.tokens && !replaces ? addTokens(usage.tokens, tokens) : tokens;
    }
    for (const part of running) if (part in usage) this.#running.add(part);
  }

  read(): Pick<Reading, 'usage' | 'running_totals'> {
    return { usage: { ...this.#usage }, running_totals: [...this.#running] };
  }
}
