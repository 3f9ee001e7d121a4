import {hashOf} from '../../core/hash.ts';
import type {Listing} from '../../core/listing.ts';
import {bareName} from '../../core/names.ts';
import {messageOf} from '../../core/problem.ts';
import type {Probe} from '../../core/runner.ts';
import {emptySnapshot, workFolder, type Skill} from '../../core/snapshot.ts';
import type {StagedFile, Staging} from '../../core/staging.ts';
import {oneLine, withSlashes} from '../../core/text.ts';
import {generatedFile} from '../shared/staged-files.ts';
import type {Proof} from '../shared/test-cache.ts';
import {startMs, type ListedSkill, type LoopbackRequest, type Unlisted} from './driver.ts';
import type {Lease, ServerPool} from './server-pool.ts';
import {skillsFolder, stageSkills} from './stage.ts';

// Between an agent's own listing and the project's skills, which may have other names there.
function skillOf({skills}: Staging, {name, file}: ListedSkill): Skill | undefined {
	if (file !== undefined) return skills.find(({staged}) => withSlashes(file).endsWith(`/${staged}`));
	return skills.find((skill) => [skill.name, ...skill.aliases].map(bareName).includes(name));
}

/** The name that results use: the project's for its own skills. A built-in skill must not pass for one of those. */
export function nameOf(staging: Staging, entry: ListedSkill): string {
	const clashes = staging.skills.some(({name}) => name === entry.name);
	return skillOf(staging, entry)?.name ?? (clashes ? `${entry.name} (built in)` : entry.name);
}

function faultOf(skill: Skill, entry: ListedSkill | undefined): Unlisted['fault'] | undefined {
	if (!entry) return 'dropped';
	if (entry.description === null) return 'name-only';
	const [shown, written] = [oneLine(entry.description), oneLine(skill.description)];
	return shown !== written && written.startsWith(shown.replace(/(?:\.{3}|…)$/, '').trimEnd()) ? 'cut' : undefined;
}

/** `causes` say, by skill, why a description is cut or missing. */
export function toListing(staging: Staging, listed: readonly ListedSkill[], causes: Recording['causes']): Listing {
	return listed.map((entry) => {
		const name = nameOf(staging, entry);
		return {name, aliases: [], description: entry.description, ...(causes.has(name) && {cause: causes.get(name)})};
	});
}

/** What a free request to the loopback model has shown of a variant. */
export type Recording = {
	readonly probe: Probe;
	readonly listed: readonly ListedSkill[];
	/** By skill, why it is not listed in full. */
	readonly causes: ReadonlyMap<string, string>;
	readonly dropped: readonly string[];
};

/** Stands for the workspace's path, which differs between unsandboxed processes. */
export const rootMark = '<root>';

/** Names all of a request but its prompt and the place of its workspace. */
function requestKeyOf({model, listing, rest}: LoopbackRequest, root: string): string {
	const escapedRoot = JSON.stringify(root).slice(1, -1);
	return hashOf(JSON.stringify([model, listing, rest]).replaceAll(escapedRoot, rootMark));
}

/** Sends one prompt to the loopback model, and returns the request as it arrived. */
async function recordOn(lease: Lease, loaded: string | undefined): Promise<LoopbackRequest> {
	const requests: LoopbackRequest[] = [];
	lease.answerWith((request) => {
		requests.push(request);
		return {skills: request.listing.filter(({name}) => name === loaded), text: 'OK'};
	});
	const signal = AbortSignal.timeout(startMs);
	const reply = await lease.server.ask({prompt: 'Say OK', signal, onSteps() {}, onThinking() {}});
	if (requests[0]) return requests[0];
	if (signal.aborted) throw new Error('it sent no request in time');
	throw new Error(reply.end === 'whole' ? 'its request did not reach the recorder' : reply.message);
}

/** `pool` goes to the loopback model, which loads the skill named `loaded`, if one is. */
export async function record(pool: ServerPool, staging: Staging, alone: boolean, loaded?: string): Promise<Recording> {
	const lease = await pool.acquire(staging, new AbortController().signal, alone);
	const {server, root} = lease;
	let isSound = false;
	try {
		const request = await recordOn(lease, loaded);
		const entries = new Map(request.listing.map((entry) => [skillOf(staging, entry), entry]));
		const causes = new Map<string, string>();
		for (const skill of staging.skills) {
			const fault = faultOf(skill, entries.get(skill));
			if (!fault) continue;
			const text = String(staging.files.find(({path}) => path === skill.staged)?.read() ?? '');
			causes.set(skill.name, await server.explain({fault, file: `${root}/${skill.staged}`, text}));
		}
		isSound = true;
		return {
			causes,
			dropped: staging.skills.filter((skill) => !entries.has(skill)).map(({name}) => name),
			listed: request.listing.map((entry) => ({...entry, file: entry.file?.replace(root, rootMark)})),
			probe: {
				requestKey: requestKeyOf(request, root),
				model: request.model,
				listing: toListing(staging, request.listing, causes),
				traits: {...request.traits},
				context: '',
			},
		};
	} finally {
		lease.release(!isSound);
	}
}

/** Whether a process that has loaded a skill, and then had its skills changed, sends what a new one does. */
export async function proveReuse(pool: ServerPool, around: readonly StagedFile[]): Promise<Proof> {
	const keyOf = async (description: string, alone = false): Promise<string> => {
		const text = `---\nname: proof\ndescription: ${description}\n---\n\nThe body.\n`;
		const file = generatedFile(`${workFolder}/${skillsFolder}/proof/SKILL.md`, text);
		return (await record(pool, stageSkills(emptySnapshot, [...around, file]), alone, 'proof')).probe.requestKey;
	};
	const [before, after] = ['Before the edit', 'After the edit'];
	try {
		if ((await keyOf(before)) !== (await keyOf(before)))
			return {holds: false, reason: 'its second request differs from its first'};
		const holds = (await keyOf(after)) === (await keyOf(after, true));
		return holds ? {holds} : {holds, reason: "after an edit, its request differs from a new process's"};
	} catch (error) {
		throw new Error(`the test of reuse failed: ${messageOf(error)}`, {cause: error});
	} finally {
		pool.shrink(0);
	}
}
