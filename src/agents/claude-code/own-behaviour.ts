// What this version of Claude Code does by itself, asked in an empty project and cached.
import * as z from 'zod';
import type {RunConfig} from '../../core/runner.ts';
import {workFolder} from '../../core/snapshot.ts';
import {generatedJson, plainStaging} from '../staged-files.ts';
import {limitsOf} from '../shot.ts';
import {cachedResult} from '../test-cache.ts';
import type {Responder} from './offline/loopback.ts';
import type {ClaudeProcess} from './protocol/claude-process.ts';
import {exchange} from './protocol/exchange.ts';
import {hasTools, readRequest, type ModelRequest} from './protocol/model-request.ts';
import type {ClaudeRunner} from './runner.ts';

const named = z.array(z.object({name: z.string()})).catch([]);
const builtInsSchema = z.object({commands: named, agents: named});
const firstPrompt = 'Before the compaction';

type Question<T> = {
	readonly kind: string;
	readonly schema: z.ZodType<T>;
	/** `prepare` makes the process ready for prompts. */
	readonly ask: (claude: ClaudeProcess, prepare: () => Promise<void>) => Promise<unknown>;
};

function askOnce<T>(
	{launchers, pool, options}: ClaudeRunner,
	config: RunConfig,
	{kind, schema, ask}: Question<T>,
): Promise<T> {
	const {binary, policy} = options.connection;
	return cachedResult({kind, binary, inputs: [policy, launchers.environmentOf(config).shapingKey]}, schema, () => {
		const {withMemory, stateless, isRepository} = config.staging;
		const empty = plainStaging(kind, [generatedJson(`${workFolder}/.claude/settings.json`, {})]);
		const spec = launchers.recorderSpec({...config, staging: {...empty, withMemory, stateless, isRepository}});
		return pool.withOwnProcess({...spec, async prepare() {}}, async (claude) =>
			schema.parse(await ask(claude, () => spec.prepare(claude, pool.timeoutMs))),
		);
	});
}

/** The built-in commands, skills included, and the built-in subagents. */
export async function builtInsOf(
	runner: ClaudeRunner,
	config: RunConfig,
): Promise<Record<'commands' | 'agents', string[]>> {
	const {commands, agents} = await askOnce(runner, config, {
		kind: 'built-ins',
		schema: builtInsSchema,
		ask: (claude) => claude.control('initialize', runner.pool.timeoutMs),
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
			const respond: Responder = (request) => {
				if (hasTools(request)) requests.push(request);
				return [{type: 'text', text: '<summary>Nothing has happened.</summary>'}];
			};
			// Older versions do not compact a single turn.
			for (const prompt of [firstPrompt, 'Hello', '/compact', 'Hello'])
				await exchange(claude, {prompt, respond}, limitsOf(runner.options.settings, config));
			const [before, after] = [requests[0], requests.at(-1)];
			if (!before || !after || JSON.stringify(after.messages).includes(firstPrompt)) return false;
			const {listing, laterListing} = readRequest(after);
			return readRequest(before).listing.length > 0 && listing.length + laterListing.length === 0;
		},
	});
}
