import type {Listing} from '../../../core/listing.ts';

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
