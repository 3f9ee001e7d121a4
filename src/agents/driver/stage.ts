import {readdirSync} from 'node:fs';
import {basename, dirname, join, posix} from 'node:path';
import type * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {bareName} from '../../core/names.ts';
import {workFolder, type Skill, type Snapshot} from '../../core/snapshot.ts';
import {toStaged, type StagedFile, type Staging} from '../../core/staging.ts';
import {parseJson} from '../../core/text.ts';
import {realPath} from '../../platform/folders.ts';
import {textIfReadable} from '../../project/files/disk.ts';
import {filesKey, plainStaging} from '../shared/staged-files.ts';
import {pathWithNode, pickVariables, type Variables} from '../shared/variables.ts';

const basics =
	/^(?:PATH|PATHEXT|LANG|LC_\w+|TZ|USER|LOGNAME|SHELL|SYSTEMROOT|COMSPEC|(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i;

/** What any program needs, with no home and no credential. Our own loopback servers are reached without a proxy. */
export function baseVariables(passEnv: readonly string[] = []): Variables {
	const env = pickVariables((name) => basics.test(name) || passEnv.includes(name));
	const direct = [env.NO_PROXY ?? env.no_proxy, '127.0.0.1'].filter(Boolean).join(',');
	return {...env, PATH: pathWithNode(env), NO_PROXY: direct, no_proxy: direct};
}

// A login stays in the user's home. The agent reaches it through a link, and skillwatch looks only at when it expires.
/** Makes a setup's `dueTimes` from a schema that finds them in the file. */
export function dueTimesIn(file: string, schema: z.ZodType<readonly number[]>): () => readonly number[] {
	// The agent reports a login that it cannot read.
	return () => schema.safeParse(parseJson(textIfReadable(file))).data ?? [];
}

/** A refresh makes a lock or a temporary file beside the login, so its folder is writable. All else in there is not. */
export function loginMounts(path: string | undefined): Record<'writable' | 'readOnly', string[]> {
	if (path === undefined) return {writable: [], readOnly: []};
	const file = realPath(path);
	const folder = dirname(file);
	const others = readdirSync(folder, {withFileTypes: true}).filter(
		(entry) => !entry.name.startsWith(basename(file)) && !entry.isSymbolicLink(),
	);
	const linkedFrom = realPath(dirname(path)) === folder ? [] : [dirname(path)];
	return {writable: [folder], readOnly: [...linkedFrom, ...others.map(({name}) => join(folder, name))]};
}

/** The one project folder that all these agents read. */
export const skillsFolder = '.agents/skills';

// Two plugins may each have a skill of one name. The agent then decides, as it would for a user who has both.
function foldersOf(skills: readonly Skill[]): string[] {
	const taken = new Set<string>();
	return skills.map(({name, file}) => {
		const own = posix.basename(posix.dirname(file));
		const usual = own === '.' ? bareName(name) : own;
		let folder = usual;
		for (let copy = 2; taken.has(folder); copy++) folder = `${usual}-${copy}`;
		taken.add(folder);
		return `${workFolder}/${skillsFolder}/${folder}`;
	});
}

/** Puts each skill's folder where the agent looks, byte for byte. Commands, subagents and hooks are Claude Code's alone. */
export function stageSkills(snapshot: Snapshot, around: readonly StagedFile[]): Staging {
	const own = snapshot.skills.filter(({kind}) => kind === 'skill');
	const folders = foldersOf(own);
	const sources = own.map(({staged}) => `${posix.dirname(staged)}/`);
	const files = snapshot.files.flatMap((file): StagedFile[] => {
		// A skill at the root of a plugin must not get the files of the skills below it.
		const [source] = sources.filter((folder) => file.path.startsWith(folder)).sort((a, b) => b.length - a.length);
		if (source === undefined || (file.role !== 'skill' && file.role !== 'support')) return [];
		return [toStaged({...file, path: `${folders[sources.indexOf(source)]}/${file.path.slice(source.length)}`})];
	});
	const skills = own.map((skill, index) => ({...skill, staged: `${folders[index]}/${posix.basename(skill.staged)}`}));
	const all = [...around, ...files];
	const names = skills.map(({name}) => name);
	return {...plainStaging(hashOf(filesKey(all), names), all, skills), startKey: filesKey(around), dropsSkills: true};
}
