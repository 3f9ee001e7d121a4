import {mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {dirname, join, relative} from 'node:path';
import {onTestFinished} from 'vitest';

/** Text by relative path. Anything else is written as JSON, which is also YAML. Text that starts with #! can be run. */
export type Files = Readonly<Record<string, string | object>>;

export type Scratch = {
	/** Holds the three others, and whatever else a test needs. */
	readonly top: string;
	readonly project: string;
	readonly home: string;
	readonly tmp: string;
};

export function writeFiles(folder: string, files: Files): void {
	for (const [name, content] of Object.entries(files)) {
		const path = join(folder, name);
		const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
		mkdirSync(dirname(path), {recursive: true});
		writeFileSync(path, text, {mode: text.startsWith('#!') ? 0o755 : 0o644});
	}
}

/** Every regular file under a folder, by relative path. */
export function readFiles(folder: string, top = folder): Record<string, string> {
	const entries = unlessGone(() => readdirSync(folder, {withFileTypes: true})) ?? [];
	return Object.fromEntries(
		entries.flatMap((entry) => {
			const path = join(folder, entry.name);
			if (entry.isDirectory()) return Object.entries(readFiles(path, top));
			const text = entry.isFile() ? unlessGone(() => readFileSync(path, 'utf8')) : undefined;
			return text === undefined ? [] : [[relative(top, path), text]];
		}),
	);
}

// A running process may remove its files while they are listed.
function unlessGone<T>(read: () => T): T | undefined {
	try {
		return read();
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
		return undefined;
	}
}

/** A project whose path has a space, a home and a temporary folder, all removed when the test ends. */
export function makeScratch(projectFiles: Files = {}, homeFiles: Files = {}): Scratch {
	const top = realpathSync(mkdtempSync(join(tmpdir(), 'skillwatch-test-')));
	onTestFinished(() => rmSync(top, {recursive: true, force: true, maxRetries: 5}));
	const scratch = {top, project: join(top, 'my project'), home: join(top, 'home'), tmp: join(top, 'tmp')};
	for (const folder of [scratch.project, scratch.home, scratch.tmp]) mkdirSync(folder);
	writeFiles(scratch.project, projectFiles);
	writeFiles(scratch.home, homeFiles);
	return scratch;
}

/** The text of a SKILL.md. */
export function skill(description: string, fields: Readonly<Record<string, string | boolean>> = {}): string {
	const lines = Object.entries({description, ...fields}).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
	return `---\n${lines.join('\n')}\n---\n\nThe body of the skill.\n`;
}

/** The value of `hooks` in Claude Code's settings, from one command an event. */
export function wiring(commands: Readonly<Record<string, string>>): object {
	return Object.fromEntries(
		Object.entries(commands).map(([event, command]) => [event, [{hooks: [{type: 'command', command}]}]]),
	);
}
