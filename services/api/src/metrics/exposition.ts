import { type Labels, RUN_BUCKETS } from '@debrief/shared/service';
import { Counter, Gauge, type Metric, Registry } from 'prom-client';

export interface Sample {
  labels: Labels;
  value: number;
}

/** One scrape, built from values that are already known. */
export class Exposition {
  readonly #registry = new Registry();

  gauge(name: string, help: string, samples: Sample[]): this {
    const gauge = new Gauge(this.#describe(name, help, samples));
    for (const { labels, value } of samples) gauge.set(labels, value);
    return this;
  }

  counter(name: string, help: string, samples: Sample[]): this {
    const counter = new Counter(this.#describe(name, help, samples));
    for (const { labels, value } of samples) counter.inc(labels, value);
    return this;
  }

  /** prom-client's own histogram can only observe values one by one, and these are stored counts. */
  runDurations(counts: Sample[], sums: Sample[]): this {
    const name = 'debrief_run_duration_seconds';
    const values = sums.flatMap(({ labels, value: sum }) => {
      const within = (bound: number): number =>
        counts
          .filter(
            (count) => count.labels.agent === labels.agent && Number(count.labels.le) <= bound,
          )
          .reduce((total, { value }) => total + value, 0);
      const buckets = [...RUN_BUCKETS, Infinity].map((bound) => ({
        metricName: `${name}_bucket`,
        labels: { ...labels, le: bound === Infinity ? '+Inf' : `${bound}` },
        value: within(bound),
      }));
      return [
        ...buckets,
        { metricName: `${name}_sum`, labels, value: sum },
        { metricName: `${name}_count`, labels, value: within(Infinity) },
      ];
    });
    const histogram = { name, help: 'How long runs took.', type: 'histogram', values };
    this.#registry.registerMetric({ name, get: () => histogram } as unknown as Metric);
    return this;
  }

  render(): Promise<string> {
    return this.#registry.metrics();
  }

  #describe(name: string, help: string, samples: Sample[]): Configuration {
    const labelNames = [...new Set(samples.flatMap(({ labels }) => Object.keys(labels)))];
    return { name: `debrief_${name}`, help, labelNames, registers: [this.#registry] };
  }
}

interface Configuration {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}
