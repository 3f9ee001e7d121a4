import {readdirSync, readFileSync} from 'node:fs';
import {runSync} from './run-sync.ts';

type ListChildren = (pid: number) => number[];

function readChildren(pid: number, task: string): string {
	try {
		return readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8');
	} catch {
		return '';
	}
}

function childrenFromProc(pid: number): number[] {
	try {
		const lists = readdirSync(`/proc/${pid}/task`).map((task) => readChildren(pid, task));
		return lists.join(' ').split(/\s+/).filter(Boolean).map(Number);
	} catch {
		return [];
	}
}

/** Reads the process table with one call of `ps`. It is synchronous because it also runs in an exit handler. */
export function readProcessTable(): ListChildren {
	const {stdout} = runSync('/bin/ps', ['-A', '-o', 'pid=', '-o', 'ppid='], {cwd: '/'});
	const rows = [...stdout.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => ({
		pid: Number(pid),
		parent: Number(parent),
	}));
	return (pid) => rows.filter(({parent}) => parent === pid).map((row) => row.pid);
}

/** Kills a process, or with a negative id a process group. */
export function killProcess(pid: number): void {
	try {
		process.kill(pid, 'SIGKILL');
	} catch {
		// It has already exited.
	}
}

/** Hooks run in process groups of their own, so killing only the agent's group would miss them. */
export function killTree(pid: number): void {
	if (process.platform === 'win32') {
		runSync('taskkill', ['/pid', String(pid), '/T', '/F']);
		return;
	}
	const childrenOf = process.platform === 'linux' ? childrenFromProc : readProcessTable();
	const tree = [pid];
	for (const member of tree) tree.push(...childrenOf(member));
	for (const member of tree) {
		killProcess(-member);
		killProcess(member);
	}
}
