import {homedir} from 'node:os';
import {hashBytes} from '../core/hash.ts';
import {textsOf, type ModelRequest} from '../models/request.ts';
import {claudeFolder} from '../project/places.ts';

/** A hash of a request, without what differs between two fresh processes: ids, the billing line, the date, our paths. */
export function requestKey({metadata: _metadata, system, ...rest}: ModelRequest, stageRoot: string): string {
	const instructions = textsOf(system).filter((text) => !text.startsWith('x-anthropic-billing-header'));
	// Longest first, since one path may begin with another.
	const places = [stageRoot, stageRoot.replaceAll(/[^a-zA-Z\d]/g, '-'), claudeFolder(), homedir()]
		.filter((path) => path.length > 1)
		.sort((a, b) => b.length - a.length);
	const text = places.reduce(
		(all, path) => all.replaceAll(JSON.stringify(path).slice(1, -1), '~'),
		JSON.stringify([instructions, rest]),
	);
	return hashBytes(text.replaceAll(/(?<=Today's date is )[\d/-]+|(?<= - OS Version: )[^\\]*/g, ''));
}
