import {readdirSync, readFileSync, statSync, type Stats} from 'node:fs';
import {hashBytes} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import {orUndefined} from '../../core/or-undefined.ts';
import {codeOf, isError, messageOf, type Problem} from '../../core/problem.ts';
import {decodeText} from '../../core/text.ts';
import {pathFrom} from '../../platform/folders.ts';
import {limits, lineFinder} from '../cases/tree.ts';

/** What a search of the whole project finds, including outside the usual places. */
export type Survey = Readonly<
	Record<'skills' | 'plugins' | 'packages' | 'evalFolders' | 'caseFiles' | 'lookAlikes', readonly string[]>
>;

export type Loaded = {readonly content: Buffer; readonly hash: string; readonly executable: boolean};
export type Parsed<T> = {readonly value: T; readonly problems: readonly Problem[]};
export type Parser<T> = (content: Buffer, file: string) => Parsed<T>;
type Accepted<T = unknown> = {readonly file: Loaded; readonly parsed: Parsed<T>};

/** The cache that one read of a project passes to the next. */
export type DiskMemory = {
	readonly files: Map<string, {readonly stamp: string; readonly file: Loaded}>;
	/** The last accepted content, by parser and then by path. */
	readonly accepted: Map<Parser<unknown>, Map<string, Accepted>>;
	survey?: Survey;
};

export function statOf(path: string): Stats | undefined {
	return orUndefined(() => statSync(path, {throwIfNoEntry: false}));
}

export function isFile(path: string): boolean {
	return statOf(path)?.isFile() ?? false;
}

export function isFolder(path: string): boolean {
	return statOf(path)?.isDirectory() ?? false;
}

/** Zero for a file that does not exist. */
export function sizeOf(path: string): number {
	return statOf(path)?.size ?? 0;
}

/** Empty for anything but a file that can be read. */
export function textIfReadable(path: string): string {
	return (isFile(path) && orUndefined(() => readFileSync(path, 'utf8'))) || '';
}

/** A problem that belongs on the first line that has the text `near`. */
export type NearProblem = Omit<Problem, 'file' | 'line'> & {readonly near: string};

export function locate(file: string, text: string, problems: readonly NearProblem[]): Problem[] {
	const plain = text.replaceAll(/\r\n?/g, '\n');
	const lineOf = lineFinder(plain);
	return problems.slice(0, limits.problems).map(({near, ...problem}) => {
		return {...problem, file, line: text === '' ? undefined : lineOf(Math.max(0, plain.indexOf(near)))};
	});
}

/** One read of the user's files. It records every path that it looks at, and those paths are then watched. */
export class Disk {
	readonly problems: Problem[] = [];
	readonly leftOut: {path: string; why: string}[] = [];
	readonly touched = new Set<string>();
	readonly memory: DiskMemory = {files: new Map(), accepted: new Map()};
	/** Files whose new text is invalid, and whose last valid text is used instead. */
	readonly held: string[] = [];

	constructor(
		readonly root: string,
		private readonly before?: DiskMemory,
		private readonly overrides: ReadonlyMap<string, Buffer> = new Map(),
	) {}

	/** Later reads reuse the first survey. */
	survey(make: () => Survey): Survey {
		return (this.memory.survey ??= this.before?.survey ?? make());
	}

	name(path: string): string {
		return pathFrom(this.root, path);
	}

	report(path: string, problem: Omit<Problem, 'file'>): void {
		this.problems.push({...problem, file: this.name(path) || '.'});
	}

	reportNear(path: string, problems: readonly NearProblem[]): void {
		if (problems.length > 0) this.problems.push(...locate(this.name(path), this.text(path), problems));
	}

	leaveOut(path: string, why: string): void {
		this.leftOut.push({path: this.name(path), why});
	}

	has(path: string): boolean {
		this.touched.add(path);
		return this.overrides.has(path) || isFile(path);
	}

	list(folder: string): string[] {
		this.touched.add(folder);
		try {
			return readdirSync(folder).sort();
		} catch (error) {
			const message = 'cannot be read. Check its permissions.';
			if (codeOf(error) === 'EACCES') this.report(folder, {id: 'unreadable', severity: 'warning', message});
			return [];
		}
	}

	load(path: string, largest = Infinity): Loaded | undefined {
		this.touched.add(path);
		const stats = statOf(path);
		const executable = ((stats?.mode ?? 0) & 0o100) !== 0;
		const override = this.overrides.get(path);
		if (override) return {content: override, hash: hashBytes(override), executable};
		if (!stats?.isFile() || stats.size > largest) return undefined;

		const stamp = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
		const known = this.memory.files.get(path) ?? this.before?.files.get(path);
		try {
			const content = known?.stamp === stamp ? known.file.content : readFileSync(path);
			const file = known?.stamp === stamp ? known.file : {content, hash: hashBytes(content), executable};
			// File times are coarse, so a file that was just written may change again under the same stamp.
			if (Date.now() - stats.ctimeMs > 2000) this.memory.files.set(path, {stamp, file});
			return file;
		} catch (error) {
			if (codeOf(error) !== 'ENOENT')
				this.report(path, {id: 'unreadable', severity: 'error', message: `cannot be read: ${messageOf(error)}`});
			return undefined;
		}
	}

	/** Empty for a file that does not exist. */
	text(path: string): string {
		return decodeText(this.load(path)?.content ?? Buffer.alloc(0));
	}

	/** The text that `parse` has used for a path, which is the last valid one while the file is held. */
	accepted(path: string): Loaded | undefined {
		return [...this.memory.accepted.values()].map((byPath) => byPath.get(path)?.file).find(Boolean);
	}

	/**
	 * Parses a file, once for each content. On a reload, a file that has become invalid is assumed to be half-written:
	 * its problems are reported, and the last valid text is used.
	 */
	parse<T>(path: string, parser: Parser<T>): (Loaded & {value: T}) | undefined {
		const file = this.load(path);
		if (!file) return undefined;
		// They were stored under this parser, so they have this parser's type.
		const known = [this.before, this.memory].map((memory) => memory?.accepted.get(parser)?.get(path));
		const [last, current] = known as (Accepted<T> | undefined)[];
		const same = [last, current].find((one) => one?.file.hash === file.hash);
		const parsed = same?.parsed ?? parser(file.content, this.name(path));
		this.problems.push(...parsed.problems);

		const newlyBroken = this.before && parsed.problems.some(isError) && !last?.parsed.problems.some(isError);
		if (newlyBroken) this.held.push(this.name(path));
		const chosen = newlyBroken ? last : {file, parsed};
		if (!chosen) return undefined;
		memo(this.memory.accepted, parser, () => new Map()).set(path, chosen);
		return {...chosen.file, value: chosen.parsed.value};
	}
}
