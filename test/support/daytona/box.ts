import {spawn, type ChildProcessWithoutNullStreams} from 'node:child_process';
import {randomUUID} from 'node:crypto';
import {closeSync, mkdirSync, openSync, realpathSync} from 'node:fs';
import {join} from 'node:path';
import {familyOf, holdersOf, killAll} from './family.ts';
import {fillBin, shell} from './image.ts';
import type {Session, Shell} from './session.ts';

export type CreateBody = {
	readonly name?: string;
	readonly env?: Record<string, string>;
	readonly labels?: Record<string, string>;
	readonly [field: string]: unknown;
};

export type Image = {readonly folder: string; readonly claude: string; readonly npmFailureFlag: string};

export class Box {
	readonly id = randomUUID();
	readonly name: string;
	readonly labels: Record<string, string>;
	readonly env: Record<string, string>;
	readonly createBody: CreateBody;
	/** Holds the home, the programs and the sessions' pipes. */
	readonly root: string;
	readonly home: string;
	readonly sessions = new Map<string, Session>();
	state: 'creating' | 'started' | 'stopped' | 'destroyed' = 'started';
	readonly #families = new Set<Set<number>>();

	constructor(body: CreateBody, {folder, claude, npmFailureFlag}: Image) {
		this.name = body.name ?? this.id;
		this.labels = body.labels ?? {};
		this.env = body.env ?? {};
		this.createBody = body;
		this.root = join(realpathSync(folder), this.id.slice(0, 8));
		this.home = join(this.root, 'box home');
		for (const path of [this.home, join(this.root, 'tmp')]) mkdirSync(path, {recursive: true});
		fillBin(join(this.root, 'bin'), claude, npmFailureFlag);
	}

	/** A shell in a process group of its own, with nothing from this process's environment. */
	startShell(args: readonly string[], cwd = this.home, extra: Record<string, string> = {}): Shell {
		const env = {
			HOME: this.home,
			LANG: 'C.UTF-8',
			PATH: join(this.root, 'bin'),
			TMPDIR: join(this.root, 'tmp'),
			CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
			...this.env,
			...extra,
		};
		const mark = openSync(join(this.root, 'mark'), 'a');
		const child = spawn(shell, [shell.endsWith('zsh') ? '-f' : '--norc', ...args], {
			cwd,
			env,
			detached: true,
			stdio: ['pipe', 'pipe', 'pipe', ...Array.from({length: 6}, () => 'ignore' as const), mark],
		}) as ChildProcessWithoutNullStreams;
		closeSync(mark);
		const groups = new Set(child.pid === undefined ? [] : [child.pid]);
		this.#families.add(groups);
		child.on('error', () => {}).on('close', () => familyOf(groups));
		child.stdin.on('error', () => {});
		return {child, family: () => familyOf(groups)};
	}

	livePids(): number[] {
		const strays = this.#families.size > 0 ? holdersOf(join(this.root, 'mark')) : [];
		return [...new Set([...[...this.#families].flatMap((groups) => familyOf(groups)), ...strays])];
	}

	halt(state: 'stopped' | 'destroyed'): void {
		if (this.state !== 'destroyed') this.state = state;
		for (const session of this.sessions.values()) session.forget('drop');
		this.sessions.clear();
		killAll(() => this.livePids());
		this.#families.clear();
	}
}
