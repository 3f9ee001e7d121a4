import {hashOf} from '../../core/hash.ts';
import type {Listing} from '../../core/listing.ts';
import {bareName} from '../../core/names.ts';
import type {Probe} from '../../core/runner.ts';
import type {Skill} from '../../core/snapshot.ts';
import type {Staging} from '../../core/staging.ts';
import {oneLine, withSlashes} from '../../core/text.ts';
import type {ListedSkill, ListingFault, LoopbackAnswer, LoopbackRequest, Server} from './driver.ts';
import type {Lease, ServerPool} from './server-pool.ts';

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

function faultOf(skill: Skill, entry: ListedSkill | undefined): ListingFault | undefined {
	if (!entry) return 'dropped';
	if (entry.description === null) return 'name-only';
	const [shown, written] = [oneLine(entry.description), oneLine(skill.description)];
	return shown !== written && written.startsWith(shown.replace(/(?:\.{3}|…)$/, '').trimEnd()) ? 'cut' : undefined;
}

/** `causes` say, by skill, why a description is cut or missing. */
export function toListing(
	staging: Staging,
	listed: readonly ListedSkill[],
	causes: ReadonlyMap<string, string>,
): Listing {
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

const probePrompt = 'Say OK';

/** Names all of a request but its prompt and the place of its workspace. */
export function requestKeyOf({model, listing, rest}: LoopbackRequest, root: string): string {
	const escapedRoot = JSON.stringify(root).slice(1, -1);
	return hashOf(JSON.stringify([model, listing, rest]).replaceAll(escapedRoot, rootMark));
}

/** Sends one prompt to the loopback model, and returns the request as it arrived. */
export async function recordOn(
	lease: Lease,
	signal: AbortSignal,
	answer: (request: LoopbackRequest) => LoopbackAnswer = () => ({skills: [], text: 'OK'}),
): Promise<LoopbackRequest> {
	const requests: LoopbackRequest[] = [];
	lease.answerWith((request) => {
		requests.push(request);
		return answer(request);
	});
	const reply = await lease.server.ask({
		prompt: probePrompt,
		listing: [],
		signal,
		onSteps() {},
		onThinking() {},
	});
	const [request] = requests;
	if (request) return request;
	throw new Error(
		signal.aborted
			? 'it sent no request in time'
			: reply.end === 'whole'
				? 'its request did not reach the recorder'
				: reply.message,
	);
}

async function findCauses(
	server: Server,
	root: string,
	staging: Staging,
	listed: readonly ListedSkill[],
): Promise<Pick<Recording, 'causes' | 'dropped'>> {
	const entries = new Map(listed.map((entry) => [skillOf(staging, entry), entry]));
	const causes = new Map<string, string>();
	for (const skill of staging.skills) {
		const fault = faultOf(skill, entries.get(skill));
		const text =
			staging.files
				.find(({path}) => path === skill.staged)
				?.read()
				.toString() ?? '';
		if (fault) causes.set(skill.name, await server.explain({file: `${root}/${skill.staged}`, text}, fault));
	}
	return {causes, dropped: staging.skills.filter((skill) => !entries.has(skill)).map(({name}) => name)};
}

export async function record(
	pool: ServerPool,
	staging: Staging,
	timeoutMs: number,
	alone: boolean,
): Promise<Recording> {
	const lease = await pool.acquire(staging, new AbortController().signal, alone);
	let isSound = false;
	try {
		const request = await recordOn(lease, AbortSignal.timeout(timeoutMs));
		const {causes, dropped} = await findCauses(lease.server, lease.root, staging, request.listing);
		isSound = true;
		return {
			causes,
			dropped,
			listed: request.listing.map((entry) => ({...entry, file: entry.file?.replace(lease.root, rootMark)})),
			probe: {
				requestKey: requestKeyOf(request, lease.root),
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
