import {execFileSync} from 'node:child_process';
import {readdirSync, readFileSync, readlinkSync} from 'node:fs';

type Row = {readonly pid: number; readonly parent: number; readonly group: number};

function readProc(pid: number | string, file: string): string {
	try {
		return readFileSync(`/proc/${pid}/${file}`, 'utf8');
	} catch {
		return '';
	}
}

function tableFromProc(): string {
	const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
	return pids.map((pid) => readProc(pid, 'stat').replace(/^(\d+) .*\) (\S) (\d+) (\d+).*/s, '$1 $3 $4 $2')).join('\n');
}

function listLiving(): Row[] {
	const table =
		process.platform === 'linux'
			? tableFromProc()
			: execFileSync('ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat='], {encoding: 'utf8'});
	return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^ZX\s]/gm)].map(([, pid, parent, group]) => ({
		pid: Number(pid),
		parent: Number(parent),
		group: Number(group),
	}));
}

/** Members of the groups and their descendants. Groups that they found are added; emptied ones go, as ids are reused. */
export function familyOf(groups: Set<number>): number[] {
	if (groups.size === 0) return [];
	const all = listLiving();
	for (const id of groups) if (!all.some(({group}) => group === id)) groups.delete(id);
	const family = new Set(all.filter(({group}) => groups.has(group)));
	for (const member of family) for (const row of all) if (row.parent === member.pid) family.add(row);
	for (const {pid, group} of family) if (pid === group) groups.add(group);
	return [...family].map(({pid}) => pid);
}

export function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
	for (const pid of pids) {
		try {
			process.kill(pid, signal);
		} catch {
			// It has ended by itself.
		}
	}
}

/** Repeats, since a process may fork between the listing and the signal. */
export function killAll(list: () => number[]): void {
	const deadline = Date.now() + 5000;
	for (let pids = list(); pids.length > 0 && Date.now() < deadline; pids = list()) signalAll(pids, 'SIGKILL');
}

/** Finds double-forked children by a file that every process of one box inherits as descriptor 9. Linux only. */
export function holdersOf(file: string): number[] {
	if (process.platform !== 'linux') return [];
	return listLiving().flatMap(({pid}) => {
		try {
			return pid !== process.pid && readlinkSync(`/proc/${pid}/fd/9`).startsWith(file) ? pid : [];
		} catch {
			return [];
		}
	});
}
