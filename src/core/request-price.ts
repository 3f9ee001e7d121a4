import * as z from 'zod';

/** What an arm's first request costs at list price, in dollars, judged by its size. */
export const requestPriceSchema = z.object({
	/** Its input when nothing is in the prompt cache. */
	coldUsd: z.number(),
	/** Its input when only the part that all prompts share is cached. */
	newPromptUsd: z.number(),
	/** Its input when the same prompt was sent a moment ago. */
	repeatUsd: z.number(),
	/** One more character of a prompt that is not cached. */
	characterUsd: z.number(),
	outputTokenUsd: z.number(),
	/** How long an entry lasts after its last use, and the price of one token. Probes of earlier versions lack it. */
	cache: z.object({lifeMs: z.number(), writeUsd: z.number(), readUsd: z.number()}).optional(),
	/** The agent does not know the model, and uses another's prices. */
	isAssumed: z.boolean().optional(),
});

export type RequestPrice = z.infer<typeof requestPriceSchema>;
