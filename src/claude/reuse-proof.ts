import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {writeFileSync} from 'atomically';
import * as z from 'zod';
import {hashBytes, hashOf} from '../core/hash.ts';
import {messageOf} from '../core/problem.ts';
import {offlineModel} from '../core/runner.ts';
import {workFolder} from '../core/snapshot.ts';
import {parseJson} from '../core/text.ts';
import type {Responder} from '../models/loopback.ts';
import {statOf} from '../project/disk.ts';
import {cacheFolder, realPath} from '../project/places.ts';
import {readIfThere} from '../project/write-file.ts';
import {exchange} from './exchange.ts';
import type {Lane, Layout} from './lane.ts';
import {layOut, type Launcher} from './layout.ts';
import type {Binary} from './locate.ts';
import {requestKey} from './request-key.ts';

const proofSchema = z.object({holds: z.boolean(), reason: z.string().optional()});

/** Whether a process that has been reset sends what a new one would. */
export type Proof = z.infer<typeof proofSchema>;

const limits = {timeoutMs: 30_000, decideAfterMs: 30_000};

// A wrapper script may report the same version and behave otherwise, so the file itself is part of the name.
function proofPath({path, version}: Binary): string {
	const stats = statOf(path);
	return join(
		cacheFolder(),
		`reuse-${version.replaceAll(/[^\w.]/g, '')}-${hashOf(realPath(path), stats?.size, stats?.mtimeMs)}.json`,
	);
}

export function knownProof(binary: Binary): Proof | undefined {
	return proofSchema.safeParse(parseJson(readIfThere(proofPath(binary))?.toString() ?? '')).data;
}

function layoutOf(launcher: Launcher, descriptions: Readonly<Record<string, string>>): Layout {
	const files = Object.entries(descriptions).map(([name, description]) => {
		const content = Buffer.from(`---\ndescription: ${description}\n---\n`);
		return {
			path: `${workFolder}/.claude/skills/${name}/SKILL.md`,
			hash: hashBytes(content),
			executable: false,
			read: () => content,
		};
	});
	const staging = {
		id: hashOf(descriptions),
		files,
		skills: [],
		plugins: [],
		hooks: [],
		miswired: [],
		hookKey: '',
		startKey: '',
		stateless: true,
		withMemory: false,
	};
	return layOut({lane: 'proof', staging, model: offlineModel, turns: 1}, launcher);
}

// Takes one shot and resets the process. `respond` may cancel the shot in place of answering.
async function shoot(
	lane: Lane,
	layout: Layout,
	prompt: string,
	respond: (cancel: () => void) => ReturnType<Responder>,
): Promise<{key?: string; process: object}> {
	const controller = new AbortController();
	const worker = await lane.acquire(layout, controller.signal, false);
	if (!worker?.session.route) throw new Error('timed out: cancelled');
	let key: string | undefined;
	worker.session.route.respond = (request) => {
		key = requestKey(request, lane.root);
		return respond(() => controller.abort());
	};
	try {
		await exchange(worker.session, {prompt, signal: controller.signal, onSteps: () => {}}, limits);
		await worker.session.rewind(limits.timeoutMs);
		return {key, process: worker.session};
	} finally {
		lane.release(worker, true);
	}
}

async function compare(used: Lane, fresh: Lane, launcher: Launcher): Promise<Proof> {
	const before = layoutOf(launcher, {changed: 'The old text', removed: 'Soon gone'});
	const after = layoutOf(launcher, {changed: 'The new text', added: 'Just made'});
	const call: ReturnType<Responder> = [{type: 'tool_use', name: 'Skill', input: {skill: 'changed'}}];
	const replay = async (): Promise<string | undefined> => {
		const first = await shoot(used, before, 'A first prompt', () => call);
		await shoot(used, before, 'An interrupted prompt', (cancel) => new Promise(() => cancel()));
		const last = await shoot(used, after, 'The same prompt', () => call);
		return first.process === last.process ? last.key : undefined;
	};
	const [reused, {key}] = await Promise.all([replay(), shoot(fresh, after, 'The same prompt', () => call)]);
	return key !== undefined && reused === key
		? {holds: true}
		: {holds: false, reason: "after a reset its request differs from a new process's"};
}

/**
 * The reset is undocumented, so each `claude` is tried once, for free, against the recorder: after a Skill call, an
 * interrupt and a change of skills, its request must equal a new process's.
 */
export async function proveReuse(binary: Binary, launcher: Launcher, laneFor: (name: string) => Lane): Promise<Proof> {
	const [used, fresh] = [laneFor('proof used'), laneFor('proof fresh')];
	let proof: Proof;
	try {
		proof = await compare(used, fresh, launcher);
	} catch (error) {
		proof = {holds: false, reason: messageOf(error)};
	}
	await Promise.all([used.close(), fresh.close()]);
	// A time-out or a kill may be the machine's doing, and is worth another try next time.
	if (proof.holds || /^after a reset|^claude refused/.test(proof.reason ?? '')) {
		try {
			mkdirSync(cacheFolder(), {recursive: true});
			writeFileSync(proofPath(binary), JSON.stringify(proof), {fsync: false, timeout: 100});
		} catch {
			// Without a cache folder it is proved again next time.
		}
	}
	return proof;
}
