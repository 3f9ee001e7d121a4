import type {Shot} from '../core/shot.ts';
import {originalOf} from '../store/originals.ts';

/** What a stored shot must agree with, beyond its fingerprint. */
export type Conditions = {
	/** When the oldest shot that counts may have been taken. */
	readonly since: number;
	/** The id that answers now. */
	readonly served?: string;
	/** See `ExpectedRequest.key`. */
	readonly request?: string;
	readonly decideAfterMs: number;
	/** Whether shots from before verification existed can be relied on. */
	readonly trustsUnchecked: boolean;
};

// Old shots do not record their limit, but their answer had run for at least that long.
function cutLimit({cutAfterMs, latencyMs, steps}: Shot): number {
	return cutAfterMs ?? latencyMs - (steps.findLast(({kind}) => kind === 'text')?.atMs ?? 0);
}

/** Whether a stored shot says what a new one would measure. */
export function isCurrent(shot: Shot, {since, served, request, decideAfterMs, trustsUnchecked}: Conditions): boolean {
	const agrees = (stored: string | undefined, now: string | undefined): boolean =>
		stored === undefined || now === undefined || stored === now;
	return (
		shot.at >= since &&
		agrees(shot.model, served) &&
		agrees(shot.request, request) &&
		(shot.end !== 'cut' || cutLimit(shot) >= decideAfterMs) &&
		(shot.verified !== undefined || trustsUnchecked) &&
		// Its redacted transcript could get another grade.
		(shot.original === undefined || originalOf(shot) !== undefined)
	);
}
