import {mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync} from 'node:fs';
import {dirname, join} from 'node:path';

/** Puts a symlink in the place of whatever is there. */
export function link(folder: string, name: string, target: string): void {
	const path = join(folder, name);
	rmSync(path, {recursive: true, force: true});
	mkdirSync(dirname(path), {recursive: true});
	symlinkSync(target, path);
}

/** Every file's text and every link's target under a folder, by relative path. No link is followed. */
export function readTree(folder: string, prefix = ''): Record<string, string> {
	const entries = readdirSync(folder, {withFileTypes: true}).flatMap((entry): [string, string][] => {
		const [path, name] = [join(folder, entry.name), prefix + entry.name];
		if (entry.isDirectory()) return entry.name === '.skillwatch' ? [] : Object.entries(readTree(path, `${name}/`));
		return [[name, entry.isSymbolicLink() ? `→ ${readlinkSync(path)}` : readFileSync(path, 'utf8')]];
	});
	return Object.fromEntries(entries);
}
