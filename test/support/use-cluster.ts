import { afterAll, beforeAll } from '@jest/globals';
import { type Cluster, type ClusterOptions, startCluster } from './cluster.ts';

/** One cluster for the enclosing file or `describe`. It is filled in before the first test. */
export function useCluster(options?: ClusterOptions | (() => Promise<ClusterOptions>)): Cluster {
  const cluster = {} as Cluster;
  beforeAll(async () => {
    Object.assign(
      cluster,
      await startCluster(typeof options === 'function' ? await options() : options),
    );
  });
  afterAll(() => cluster.stop?.());
  return cluster;
}
