import {readdirSync, readFileSync, readlinkSync} from 'node:fs';
import {isInside} from './folders.ts';

/** Set for each unconfined process, and inherited by its descendants. */
export const markVariable = 'SKILLWATCH_PROCESS';

/**
 * Kills what a hook left in a staged folder: without bubblewrap, an orphan is outside our process tree and groups. It must
 * carry our mark, or that one `mark`. A credential helper's daemon has moved out of the folder, and is spared.
 */
export function killOrphans(folder: string, mark = ''): void {
	if (process.platform !== 'linux') return;
	for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
		try {
			if (
				isInside(readlinkSync(`/proc/${pid}/cwd`).replace(/ \(deleted\)$/, ''), folder) &&
				readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`${markVariable}=${mark}`)
			)
				process.kill(Number(pid), 'SIGKILL');
		} catch {
			// It has exited, or belongs to another user.
		}
	}
}
