import type {Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';

/** What a person's session would have, and these shots lack. Servers are known once the arms have been probed. */
export function contextNotes(targets: readonly {readonly arm: Arm; readonly item: Case}[]): string[] {
	const failures = unique(targets.map(({arm}) => arm)).flatMap(({staging}) => staging.servers?.failures() ?? []);
	return unique([
		...failures.map(({name, reason}) => `Measured without the MCP server ${name}: ${reason}.`),
		...targets.flatMap(({arm, item}) => arm.staging.mentions?.of(item.prompt).notes ?? []),
	]);
}
