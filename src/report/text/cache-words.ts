import type {CacheUse} from '../../engine/cache-state.ts';
import {cacheReadShare} from '../../stats/rates.ts';
import {percent} from './figures.ts';

/** For the closing line. Undefined when the command took no paid shot with a count of its tokens. */
export function cacheText(use: CacheUse | undefined): string | undefined {
	const share = use ? cacheReadShare(use.tokens) : null;
	return share === null ? undefined : `${percent(share)} of input read from the prompt cache`;
}
