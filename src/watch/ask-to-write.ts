import {findDestination, requireUnmoved} from '../project/edit/destination.ts';
import type {Bench} from './state.ts';

/** Asks before writing one file. `ask` is given the file's name, with its real path if that is outside the project. */
export function askToWrite(bench: Bench, file: string, ask: (label: string) => string, write: () => void): void {
	const destination = findDestination(bench.rig.root, file);
	bench.question = {
		text: ask(destination.label),
		onYes() {
			requireUnmoved([destination]);
			write();
		},
	};
}
