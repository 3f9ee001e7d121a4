import {execFileSync} from 'node:child_process';
import {readdirSync, readFileSync} from 'node:fs';

export type Process = {readonly pid: number; readonly parent: number; readonly command: string};

// Small Linux images have no `ps`.
function tableFromProc(): string {
	const rows = readdirSync('/proc').flatMap((pid) => {
		try {
			const [, state, parent] = /^\d+ .*\) (\S) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
			return /^\d+$/.test(pid) ? `${pid} ${parent} ${state}` : [];
		} catch {
			return [];
		}
	});
	return rows.join('\n');
}

// A zombie has ended; it only waits for a parent to notice.
function listLiving(): Omit<Process, 'command'>[] {
	const table =
		process.platform === 'linux'
			? tableFromProc()
			: execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], {encoding: 'utf8'});
	return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z\s]/gm)].map(([, pid, parent]) => ({
		pid: Number(pid),
		parent: Number(parent),
	}));
}

function commandOf(pid: number): string {
	try {
		return process.platform === 'linux'
			? readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim()
			: execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], {encoding: 'utf8'}).trim();
	} catch {
		return '';
	}
}

/** All that a process of ours has started, however deep. */
export function descendantsOf(pid: number): Process[] {
	const all = listLiving();
	const family = all.filter(({parent}) => parent === pid);
	for (const member of family) family.push(...all.filter(({parent}) => parent === member.pid));
	return family.map((member) => ({...member, command: commandOf(member.pid)}));
}

/** Those of the processes that still run. */
export function survivors(processes: readonly Process[]): Process[] {
	const living = new Set(listLiving().map(({pid}) => pid));
	return processes.filter(({pid}) => living.has(pid));
}

/** The living processes whose command line has this text. */
export function processesWith(text: string): Process[] {
	return listLiving()
		.map((one) => ({...one, command: commandOf(one.pid)}))
		.filter(({command}) => command.includes(text));
}

/** The living processes whose environment has these entries, such as "HOME=/somewhere". */
export function processesWithVariable(...entries: string[]): Process[] {
	const table = execFileSync('ps', ['axeww', '-o', 'pid=', '-o', 'command='], {encoding: 'utf8', maxBuffer: 1e8});
	const ids = new Set(
		table.split('\n').flatMap((row) => (entries.every((entry) => row.includes(entry)) ? Number.parseInt(row, 10) : [])),
	);
	return processesWith('').filter(({pid}) => ids.has(pid));
}
