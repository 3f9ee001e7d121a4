import * as z from 'zod';

export const listingSchema = z.array(
	z.object({
		name: z.string(),
		aliases: z.array(z.string()),
		description: z.string().nullable(),
		/** Why the description is cut or missing, and the fix, where the agent's adapter can tell. */
		cause: z.string().optional(),
	}),
);

/** The skills as the model receives them. A null description means that only the name was sent. */
export type Listing = z.infer<typeof listingSchema>;

/** The names of the skills whose descriptions are sent. */
export function describedIn(listing: Listing): string[] {
	return listing.filter(({description}) => description !== null).map(({name}) => name);
}

export function listingLength(listing: Listing): number {
	return listing.reduce((total, {name, aliases, description}) => {
		const label = aliases.length > 0 ? `${name} (${aliases.join(', ')})` : name;
		return total + `- ${label}${description === null ? '' : `: ${description}`}\n`.length;
	}, 0);
}

/** Undoes Claude Code's escaping of angle brackets. */
export function unescapeShown(text: string): string {
	return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>');
}
