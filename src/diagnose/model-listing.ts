import type {DefaultListing} from '../agents/agent.ts';
import {describedIn} from '../core/listing.ts';
import type {Problem} from '../core/problem.ts';
import type {Probe} from '../core/runner.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {count} from '../core/text.ts';

/** The listing's budget depends on the model, so the measured one may get descriptions that the user's own does not. */
export function modelListingProblems({skills}: Snapshot, probe: Probe, usual: DefaultListing): Problem[] {
	const here = new Set(describedIn(probe.listing));
	const names = skills.map(({name}) => name);
	const sides = [
		{
			only: names.filter((name) => here.has(name) && !usual.described.includes(name)),
			gets: probe.model,
			not: usual.model,
		},
		{
			only: names.filter((name) => !here.has(name) && usual.described.includes(name)),
			gets: usual.model,
			not: probe.model,
		},
	];
	return sides
		.filter(({only}) => only.length > 0)
		.map(({only, gets, not}) => ({
			id: 'model-listing',
			severity: 'warning',
			file: '.',
			skills: only,
			message: `${gets} gets ${count(only.length, 'description')} that ${not} does not (${only.slice(0, 3).join(', ')}${only.length > 3 ? ', …' : ''}). Your own sessions use ${usual.model}: add --model default to measure that.`,
		}));
}
