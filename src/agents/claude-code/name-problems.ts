import {join, posix} from 'node:path';
import {distance} from 'fastest-levenshtein';
import {bareName} from '../../core/names.ts';
import {nearest, type Problem} from '../../core/problem.ts';
import {allHookConfigs, type Snapshot, type SnapshotFile} from '../../core/snapshot.ts';
import {lineAt} from '../../core/text.ts';
import {claudeFolder} from '../../platform/folders.ts';
import {isFile} from '../../project/files/disk.ts';
import {fieldText, findEntry, readFrontmatter} from '../../project/skills/frontmatter.ts';
import {isHiddenByPaths, isListed} from '../../project/skills/skill-file.ts';

type Kind = 'skill' | 'agent';
type Names = Readonly<Record<Kind, readonly string[]>>;
type Reference = {readonly kind: Kind; readonly name: string; readonly line?: number; readonly key?: string};

// Only these forms are surely calls. A name in prose may be anything.
const call =
	/\bSkill\(\s*(?:skill\s*[:=]\s*)?["']?([\w-]+(?::[\w-]+)*)["']?\s*[,)]|\bsubagent_type["']?\s*[:=]\s*["']?([\w-]+(?::[\w-]+)*)(?![\w:<{*$-])/g;

function isAgent({role, path}: SnapshotFile): boolean {
	return role === 'agent' && path.endsWith('.md');
}

function agentNames({files, plugins}: Snapshot): string[] {
	// A manifest may list agents anywhere in its plugin.
	const candidates = files.filter(
		(file) => isAgent(file) || (file.role === 'plugin' && /agent.*\.md$/.test(file.path)),
	);
	return candidates.flatMap(({path, content}) => {
		const names = [fieldText(readFrontmatter(content.toString()).fields.name) ?? posix.basename(path, '.md')];
		const plugin = plugins.find(({folder}) => path.startsWith(`${folder}/`));
		return plugin ? names.flatMap((name) => [`${plugin.name}:${name}`, name]) : names;
	});
}

function callsIn(text: string): Reference[] {
	return [...text.matchAll(call)].slice(0, 100).map(({1: skill, 2: agent = '', index}) => ({
		kind: skill ? 'skill' : 'agent',
		name: skill ?? agent,
		line: lineAt(text, index),
	}));
}

function referencesOf(file: SnapshotFile): Reference[] {
	const text = file.content.toString();
	const {fields} = readFrontmatter(text);
	const [key, kind] = isAgent(file) ? (['skills', 'skill'] as const) : (['agent', 'agent'] as const);
	const names =
		kind === 'skill' || fields.context === 'fork'
			? (fieldText(fields[key])?.match(kind === 'skill' ? /[^,\s[\]"']+/g : /.+/) ?? [])
			: [];
	return [
		...names.slice(0, 100).map((name) => ({kind, name, key, line: findEntry(text, key)?.line})),
		...callsIn(text),
	];
}

function faultOf({kind, name, key}: Reference, known: Names, {skills, plugins}: Snapshot): string | undefined {
	const subject = key ? `"${key}" names` : 'it calls';
	const matches = skills.filter((one) =>
		[one.name, ...one.aliases].some((own) => own === name || bareName(own) === name),
	);
	const [skill] = matches;
	if (kind === 'skill' && skill) {
		const isBarred = matches.every((one) => !isListed(one) && !isHiddenByPaths(one));
		if (!isBarred || !key) return undefined;
		return `${subject} ${name}, which the subagent does not get, because ${skill.hidden}.`;
	}
	const personal = join(claudeFolder(), kind === 'skill' ? `skills/${name}/SKILL.md` : `agents/${name}.md`);
	if (known[kind].includes(name) || isFile(personal)) return undefined;
	// Another plugin may be installed, and a call in the text may be an example.
	const isOwn = plugins.some((plugin) => name.startsWith(`${plugin.name}:`));
	if (name.includes(':') && !isOwn) return undefined;
	const meant = known[kind].find((one) => bareName(one) === bareName(name)) ?? nearest(name, known[kind]);
	if (!key && !isOwn && !(meant && distance(name, meant) <= 2)) return undefined;
	return `${subject} "${name}", but there is no such ${kind}. ${meant ? `Did you mean "${meant}"?` : 'Add it, or remove the name.'}`;
}

/** Skills that take a built-in's name, and references to skills or subagents that Claude Code will not find. */
export function nameProblems(snapshot: Snapshot, builtIns: Names): Problem[] {
	const {skills, files} = snapshot;
	const known = {
		skill: [...skills.flatMap(({name}) => [name, bareName(name)]), ...builtIns.skill],
		agent: [...agentNames(snapshot), ...builtIns.agent],
	};
	const sources = [
		...files
			.filter((file) => file.role === 'skill' || isAgent(file))
			.map((file) => ({file: file.origin, references: referencesOf(file)})),
		...allHookConfigs(snapshot).map(({file, hooks}) => ({
			file,
			references: hooks
				.flatMap(({handler}) => callsIn(handler.command ?? ''))
				.map((one) => ({...one, line: undefined})),
		})),
	];
	const unknown = sources.flatMap(({file, references}) =>
		references.flatMap((reference): Problem[] => {
			const message = faultOf(reference, known, snapshot);
			return message ? [{id: 'unknown-reference', severity: 'warning', file, line: reference.line, message}] : [];
		}),
	);
	const replacing = skills
		.filter(({name}) => builtIns.skill.includes(name))
		.map(({name, file}): Problem => ({
			id: 'replaces-built-in',
			severity: 'note',
			file,
			line: 1,
			message: `it replaces Claude Code's built-in /${name}. Rename it to keep both.`,
		}));
	return [...unknown, ...replacing];
}
