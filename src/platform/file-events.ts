import {statfsSync} from 'node:fs';

// The magic numbers of 9p, as which WSL 2 mounts a Windows drive, and of WSL 1's drvfs.
const silentFileSystems = new Set([0x01_02_19_97, 0x53_46_48_46]);

/** Whether the folder must be polled, because its file system reports no save that a Windows program makes. */
export function lacksFileEvents(folder: string, statfs: (path: string) => {type: number} = statfsSync): boolean {
	try {
		return process.platform === 'linux' && silentFileSystems.has(statfs(folder).type);
	} catch {
		return false;
	}
}
