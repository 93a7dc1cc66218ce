import { type Labels, RUN_BUCKETS } from '@debrief/shared/service';
import { AggregatorRegistry } from 'prom-client';

export interface Sample {
  labels: Labels;
  value: number;
}

/** A metric as prom-client exchanges it between processes. */
export interface Metric {
  name: string;
  help: string;
  type: 'gauge' | 'counter' | 'histogram';
  values: (Sample & { metricName?: string })[];
}

export function gauge(name: string, help: string, values: Sample[]): Metric {
  return { name: `debrief_${name}`, help, type: 'gauge', values };
}

export function counter(name: string, help: string, values: Sample[]): Metric {
  return { name: `debrief_${name}`, help, type: 'counter', values };
}

/** A run of 3 s is stored once, under `le="5"`. Prometheus counts it in every larger bucket too. */
export function runDurations(counts: Sample[], sums: Sample[]): Metric {
  const name = 'debrief_run_duration_seconds';
  const values = sums.flatMap(({ labels, value: sum }) => {
    const within = (bound: number): number =>
      counts
        .filter((count) => count.labels.agent === labels.agent && Number(count.labels.le) <= bound)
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
  return { name, help: 'How long runs took.', type: 'histogram', values };
}

/** `aggregate` is prom-client's way to report values that were counted in other processes. */
export function render(metrics: Metric[]): Promise<string> {
  const summed = metrics.map((metric) => ({ ...metric, aggregator: 'sum' }));
  return AggregatorRegistry.aggregate([summed]).metrics();
}
