// What the jobs need of the model that writes for them.
import {parse} from 'jsonc-parser';
import * as z from 'zod';
import {longestDescription} from '../../core/snapshot.ts';
import {oneLine} from '../../core/text.ts';
import type {ModelCallContext} from '../../engine/consult.ts';
import {asObject} from '../../project/files/json-file.ts';

export function hasWriter({writer}: ModelCallContext): boolean {
	return writer !== 'none';
}

/**
 * The items of a writer's list under `key`, without those of another shape. There must be at least one. A small model
 * writes a bare list, leaves its JSON unfinished, or gets single items wrong.
 */
export function listReply<Item>(key: string, item: z.ZodType<Item>): z.ZodType<Item[]> {
	const itemsOf = (reply: unknown): Item[] => {
		const value: unknown = typeof reply === 'string' ? parse(reply.slice(Math.max(0, reply.search(/[[{]/)))) : reply;
		return [asObject(value)?.[key] ?? value].flat().flatMap((one) => item.safeParse(one).data ?? []);
	};
	return z
		.unknown()
		.transform(itemsOf)
		.refine(({length}) => length > 0);
}

/** One line that the skill format allows. A placeholder from the instruction has no word. */
export const descriptionText = z
	.string()
	.transform(oneLine)
	.refine((text) => /\p{L}/u.test(text) && text.length <= longestDescription);
