// What this version of Claude Code does by itself, asked in an empty project and cached.
import * as z from 'zod';
import type {RunConfig} from '../../core/runner.ts';
import {workFolder} from '../../core/snapshot.ts';
import {sharedController} from '../../platform/abort.ts';
import {generatedJson} from '../staged-files.ts';
import {loadResult, saveResult} from '../test-cache.ts';
import type {ClaudeProcess} from './protocol/claude-process.ts';
import {exchange} from './protocol/exchange.ts';
import {hasTools, readRequest, type ModelRequest} from './protocol/model-request.ts';
import type {ClaudeRunner} from './runner.ts';
import {launchSpecOf} from './staging/launch-spec.ts';

const named = z.array(z.object({name: z.string()})).catch([]);
const builtInsSchema = z.object({commands: named, agents: named});
const firstPrompt = 'Before the compaction';

type Question<T> = {
	readonly kind: string;
	readonly schema: z.ZodType<T>;
	/** `prepare` makes the process ready for prompts. */
	readonly ask: (claude: ClaudeProcess, prepare: () => Promise<void>) => Promise<unknown>;
};

async function askOnce<T>(
	{launchers, pool}: ClaudeRunner,
	config: RunConfig,
	{kind, schema, ask}: Question<T>,
): Promise<T> {
	const launcher = {...launchers.recorderFor(config.providerConfig), extraSettings: {disableAllHooks: true}};
	const name = {
		kind,
		binary: {path: launcher.program, version: launcher.version},
		inputs: [launcher.policy, launcher.environment.shapingKey],
	};
	const known = loadResult(name, schema);
	if (known !== undefined) return known;
	const files = [generatedJson(`${workFolder}/.claude/settings.json`, {})];
	const staging = {
		...config.staging,
		id: kind,
		startKey: kind,
		files,
		skills: [],
		plugins: [],
		hooks: [],
		servers: undefined,
		mentions: undefined,
	};
	const spec = launchSpecOf({...config, staging}, launcher);
	const answer = await pool.withOwnPool(async (workers) => {
		const worker = await workers.acquire({...spec, prepare: async () => {}}, sharedController().signal);
		if (!worker) throw new Error('cancelled');
		return schema.parse(await ask(worker.claude, async () => spec.prepare?.(worker.claude, pool.limits.timeoutMs)));
	}, true);
	saveResult(name, answer);
	return answer;
}

/** The built-in commands, skills included, and the built-in subagents. */
export async function builtInsOf(
	runner: ClaudeRunner,
	config: RunConfig,
): Promise<Record<'commands' | 'agents', string[]>> {
	const {commands, agents} = await askOnce(runner, config, {
		kind: 'built-ins',
		schema: builtInsSchema,
		ask: (claude) => claude.control('initialize', runner.pool.limits.timeoutMs),
	});
	return {commands: commands.map(({name}) => name), agents: agents.map(({name}) => name)};
}

/** Whether a live session sends no listing once it has been compacted. */
export function dropsListingOnCompaction(runner: ClaudeRunner, config: RunConfig): Promise<boolean> {
	return askOnce(runner, config, {
		kind: 'compaction',
		schema: z.boolean(),
		async ask(claude, prepare) {
			await prepare();
			const requests: ModelRequest[] = [];
			if (claude.route)
				claude.route.respond = (request) => {
					if (hasTools(request)) requests.push(request);
					return [{type: 'text', text: '<summary>Nothing has happened.</summary>'}];
				};
			const {signal} = sharedController();
			// Older versions do not compact a single turn.
			for (const prompt of [firstPrompt, 'Hello', '/compact', 'Hello'])
				await exchange(claude, {prompt, signal, onSteps: () => {}}, runner.pool.limitsOf(config));
			const [before, after] = [requests[0], requests.at(-1)];
			if (!before || !after || JSON.stringify(after.messages).includes(firstPrompt)) return false;
			const {listing, laterListing} = readRequest(after);
			return readRequest(before).listing.length > 0 && listing.length + laterListing.length === 0;
		},
	});
}
