import {readFileSync} from 'node:fs';
import {basename, dirname, join, posix, resolve} from 'node:path';
import {parse} from 'jsonc-parser';
import * as z from 'zod';
import {unique} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import {didYouMean, messageOf, UserError} from '../../core/problem.ts';
import {emptySnapshot, sealSnapshot, type Skill, type Snapshot} from '../../core/snapshot.ts';
import {decodeData} from '../../core/text.ts';
import type {ModelCallContext} from '../../engine/consult.ts';
import {fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {claudeFolder, realPath} from '../../platform/folders.ts';
import {looseIndex, nameResolver} from '../../project/cases/skill-names.ts';
import {Collection} from '../../project/files/collection.ts';
import {Disk, isFile, statOf} from '../../project/files/disk.ts';
import {skillsIn} from '../../project/skills/find-skills.ts';
import {SkillSet} from '../../project/skills/skill-set.ts';
import {findJsonError} from '../../rules/json-error.ts';
import {segmentsOf, transcriptAdvice, type Segment} from './segments.ts';

/** `place` is an absolute path or a URL. */
export type Source = {readonly place: string; readonly isMedia: boolean};

const largestBytes = 100_000_000;
const recordSchema = z.object({source: z.string(), source_type: z.string().nullish()});
const isUrl = (place: string): boolean => /^https?:\/\//i.test(place);

function sourceAt(given: string, base: string, type = ''): Source {
	const place = isUrl(given) ? given : resolve(base, given.replace(/^~(?=\/)/, homeFolder));
	const isVideoSite = /^https?:\/\/(?:[\w-]+\.)*(?:youtube\.com|youtu\.be|vimeo\.com)\//i.test(place);
	return {place, isMedia: isVideoSite || /^(?:youtube|playlist|audio)$/.test(type)};
}

function sourceRecords(folder: string): string[] {
	const topics = new Disk(folder).list(join(folder, 'sources')).filter((name) => name.endsWith('.source.json'));
	return [join(folder, 'source.json'), ...topics.map((name) => join(folder, 'sources', name))].filter(isFile);
}

// A record that is ignored could leave its source among the files that the answerer gets.
function readRecord(path: string, folder: string): Source {
	const text = decodeData(readFileSync(path));
	const error = findJsonError(text, {allowTrailingComma: true});
	const record = error ? undefined : recordSchema.safeParse(parse(text)).data;
	if (record) return sourceAt(record.source, folder, record.source_type ?? '');
	throw new UserError(
		`${path}:${error?.line ?? 1}: ${error?.fault ?? 'has no "source"'}. Fix it, or name the source with --source.`,
	);
}

/** Those given with --source, or else those that the skill's generator recorded. */
export function findSources(folder: string, given: readonly string[]): Source[] {
	if (given.length > 0) return given.map((place) => sourceAt(place, fromWorkingFolder()));
	return sourceRecords(folder).map((path) => readRecord(path, folder));
}

async function download(url: string): Promise<Buffer> {
	try {
		const response = await fetch(url, {signal: AbortSignal.timeout(60_000)});
		if (!response.ok) throw new Error(`HTTP ${response.status}`);
		if (/^(?:audio|video)\//.test(response.headers.get('content-type') ?? ''))
			throw new Error(`it is audio or video. ${transcriptAdvice}`);
		if (Number(response.headers.get('content-length')) > largestBytes) throw new Error('it is over 100 MB');
		return Buffer.from(await response.arrayBuffer());
	} catch (error) {
		const message = `${url} could not be fetched (${messageOf(error)}). Save it, and name the file with --source.`;
		throw new UserError(message, {cause: error});
	}
}

export async function readSource({place, isMedia}: Source): Promise<Segment[]> {
	if (isMedia) throw new UserError(`${place} is audio or video. ${transcriptAdvice}`);
	if (isUrl(place)) return segmentsOf(await download(place), place);
	if (!isFile(place) || (statOf(place)?.size ?? 0) > largestBytes)
		throw new UserError(`${place} is not a file of at most 100 MB. Name the source with --source.`);
	return segmentsOf(readFileSync(place), place);
}

/** The skill under test, as the answerer will have it. */
export type QuizSkill = {
	readonly folder: string;
	readonly skill: Skill;
	readonly snapshot: Snapshot;
	/** Its text files, by their paths inside it. */
	readonly texts: ReadonlyMap<string, string>;
};

export type QuizContext = ModelCallContext & {readonly subject: QuizSkill};

/** By path, or by name: in the project's folders for skills, among its `listed` skills, and then in the user's folders. */
export function findSkillFolder(wanted: string, root: string, listed: readonly Skill[] = []): string {
	const own = ['.claude', '.agents', '.github', '.'].map((name) => join(root, name, 'skills'));
	const homes = [claudeFolder(), join(homeFolder(), '.agents'), join(homeFolder(), '.copilot')];
	const personal = homes.map((home) => join(home, 'skills'));
	const given = basename(wanted) === 'SKILL.md' ? dirname(wanted) : wanted;
	const paths = [fromWorkingFolder(given), resolve(root, given)];
	const isSkill = (folder: string): boolean => isFile(join(folder, 'SKILL.md'));
	const placed = [...paths, ...own.map((home) => join(home, wanted))].find(isSkill);
	if (placed) return realPath(placed);
	const skills = listed.filter(({kind}) => kind === 'skill');
	const names = looseIndex(skills)(wanted);
	if (names.length > 1) throw new UserError(`You named ${nameResolver(skills)(wanted).fault}`);
	const folders = skills.filter(({name}) => name === names[0]).map(({file}) => dirname(resolve(root, file)));
	const found = [...folders, ...personal.map((home) => join(home, wanted))].find(isSkill);
	if (found) return realPath(found);
	const inHomes = [...own, ...personal].flatMap((home) => skillsIn(new Disk(root), home));
	const known = unique([...inHomes.map((folder) => basename(folder)), ...skills.map(({name}) => bareName(name))]);
	throw new UserError(`There is no skill "${wanted}" here or among your own.${didYouMean(wanted, known)}`);
}

/** The skill's own files and no more: not its evals, nor a source that lies in its folder. */
export function readSubject(folder: string, sources: readonly Source[]): QuizSkill {
	const withheld = new Set([...sourceRecords(folder), ...sources.map(({place}) => realPath(place))]);
	const files = new Collection(new Disk(folder));
	const set = new SkillSet(files);
	set.addSkill(folder, {
		lone: true,
		skip: (path) => withheld.has(realPath(path)) || basename(path) === 'full_text.txt' || basename(path) === '.claude',
	});
	const [skill] = set.skills;
	if (!skill) throw new UserError(`${join(folder, 'SKILL.md')} cannot be read. Check its permissions.`);
	const staged = files.all().filter(({link}) => !link);
	const texts = staged
		.filter(({content}) => !content.includes(0))
		.map(({path, content}) => [posix.relative(posix.dirname(skill.staged), path), content.toString()] as const);
	const snapshot = sealSnapshot({...emptySnapshot, skills: [skill], files: staged});
	return {folder, skill, texts: new Map(texts), snapshot};
}
