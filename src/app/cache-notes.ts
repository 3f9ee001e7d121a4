import {count} from '../core/text.ts';
import type {CacheUse} from '../engine/cache-state.ts';

/** One note for each model that should have read from the prompt cache, and never did. */
export function unreadCacheNotes(use: CacheUse | undefined): string[] {
	return (use?.unread ?? []).map(({model, shots, written}) => {
		const fact = `No input of ${model} was read from the prompt cache, although ${count(shots, 'shot')} repeated a recent prefix`;
		return written
			? `${fact}. Shots paid to write it instead. A gateway may be changing requests, or spreading them over several accounts.`
			: `${fact}. None was written either. The provider or gateway may have no cache, or may not report it.`;
	});
}
