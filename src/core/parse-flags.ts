import * as z from 'zod';
import {UserError} from './problem.ts';

export const names = z
	.union([z.string().transform((name) => [name]), z.array(z.string())], 'must be a name or a list of names')
	.default([]);

/** Each rule's message continues a sentence that starts with the flag. */
export function parseFlags<Parsed>(schema: z.ZodType<Parsed>, flags: Record<string, unknown>): Parsed {
	const result = schema.safeParse(flags);
	if (result.success) return result.data;
	const [issue] = result.error.issues;
	const flag = String(issue?.path[0]).replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
	throw new UserError(`--${flag} ${issue?.message}.`);
}
