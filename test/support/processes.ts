import {execFileSync} from 'node:child_process';

export type Process = {readonly pid: number; readonly parent: number; readonly command: string};

// A zombie has ended; it only waits for a parent to notice.
function listLiving(): Process[] {
	const table = execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,stat=,args='], {encoding: 'utf8', maxBuffer: 2 ** 26});
	return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(([, pid, parent, command = '']) => ({
		pid: Number(pid),
		parent: Number(parent),
		command,
	}));
}

/** All that a process of ours has started, however deep. */
export function descendantsOf(pid: number): Process[] {
	const all = listLiving();
	const family = all.filter(({parent}) => parent === pid);
	for (const member of family) family.push(...all.filter(({parent}) => parent === member.pid));
	return family;
}

/** Those of the processes that still run. */
export function survivors(processes: readonly Process[]): Process[] {
	return listLiving().filter(({pid}) => processes.some((known) => known.pid === pid));
}
