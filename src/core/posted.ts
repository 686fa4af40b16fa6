import { z } from 'zod';

/** One thing that Oompa has said. It says nothing twice under one key. */
export const said = z.object({
  /** `<attempt>:<topic>`. */
  key: z.string(),
  /** The ids of the comments that it deals with. */
  answers: z.array(z.string()),
});

export type Said = z.infer<typeof said>;
