import { readFile } from 'node:fs/promises';
import { decodeTextStrictly, messageOf, UserError } from '@debrief/shared/util';
import { verdictSchema } from '@debrief/shared/task';
import { z } from 'zod';

const sampleSchema = z.object({
  id: z.string().or(z.number()).optional(),
  instructions: z.string().default(''),
  finalText: z.string({ error: "must be the agent's last message" }),
  status: verdictSchema,
});
export type Sample = z.infer<typeof sampleSchema>;

/** Labelled endings, as JSON Lines. One without an id is known by its line. */
export async function readSamples(file: string): Promise<Sample[]> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  });
  const samples = decodeTextStrictly(bytes, file)
    .split('\n')
    .flatMap((line, index) =>
      line.trim() ? { id: `line ${index + 1}`, ...parseLine(line, `${file}:${index + 1}`) } : [],
    );
  if (samples.length === 0) throw new UserError(`${file} holds no endings.`);
  return samples;
}

function parseLine(line: string, place: string): Sample {
  try {
    return sampleSchema.parse(JSON.parse(line));
  } catch (error) {
    const cause =
      error instanceof z.ZodError
        ? error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ')
        : 'not JSON';
    throw new UserError(
      `${place}: ${cause}. Each line is {"instructions", "finalText", "status"}.`,
    );
  }
}
