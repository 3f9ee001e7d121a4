import {findDestination, requireUnmoved} from '../project/edit/destination.ts';
import type {WatchLoop} from './loop.ts';

/** Asks before writing one file. `ask` is given the file's name, with its real path if that is outside the project. */
export function askToWrite(loop: WatchLoop, file: string, ask: (label: string) => string, write: () => void): void {
	const destination = findDestination(loop.session.root, file);
	loop.ask({text: ask(destination.label)}, () => {
		requireUnmoved([destination]);
		write();
	});
}
