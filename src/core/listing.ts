import * as z from 'zod';

export const listingSchema = z.array(
	z.object({name: z.string(), aliases: z.array(z.string()), description: z.string().nullable()}),
);

/** The skills as the model receives them. A null description means that only the name was sent. */
export type Listing = z.infer<typeof listingSchema>;

export const listingHeading = 'The following skills are available for use with the Skill tool:';

/** The text of the entries under the heading. */
export function listingSection(text: string): string {
	const start = text.indexOf(listingHeading);
	const rest = start === -1 ? '' : text.slice(start + listingHeading.length).trimStart();
	return rest.split(/\n\n|\n<\/system-reminder>/, 1)[0] ?? '';
}

/** Reads the entries under the heading. Built-in descriptions may run over several lines. */
export function parseListing(text: string): Listing {
	return `\n${listingSection(text)}`
		.split('\n- ')
		.slice(1)
		.map((entry) => {
			const colon = entry.indexOf(': ');
			const label = colon === -1 ? entry : entry.slice(0, colon);
			const [, name = label, aliases] = /^(.+) \(([^()]+)\)$/.exec(label) ?? [];
			return {name, aliases: aliases?.split(', ') ?? [], description: colon === -1 ? null : entry.slice(colon + 2)};
		});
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
