// An agent with no process behind it. It stages as Claude Code does, and lists each description as it is written.
import type {Agent} from '../../src/agents/agent.ts';
import {readContextFiles} from '../../src/agents/claude-code/staging/context.ts';
import {stageArm} from '../../src/agents/claude-code/staging/stage-variant.ts';
import {cancelled, unsent} from '../../src/agents/shared/shot.ts';
import {hashOf} from '../../src/core/hash.ts';
import type {Attempt, PromptCache, RunConfig, ShotRequest} from '../../src/core/runner.ts';
import type {Context} from '../../src/core/settings.ts';
import type {Step} from '../../src/core/shot.ts';
import type {ScriptedModel} from './scripted-model.ts';

export const cancelledAttempt: Attempt = unsent(cancelled);

/** A reply that calls these skills, or else answers by itself. */
export function attemptOf(skills: readonly string[], costUsd = 0, text = 'OK'): Attempt {
	const steps: Step[] =
		skills.length > 0 ? skills.map((name) => ({kind: 'skill', atMs: 1, name})) : [{kind: 'text', atMs: 1, text}];
	const end = skills.length > 0 ? 'stopped' : 'answered';
	return {trace: {end, steps, hooks: [], model: 'fake', latencyMs: 1, costUsd}, billable: costUsd > 0};
}

function listingOf({staging}: RunConfig) {
	return staging.skills.filter(({hidden}) => !hidden).map(({name, description}) => ({name, description, aliases: []}));
}

function memoryOf({staging}: RunConfig): string {
	return (
		staging.files
			.find(({path}) => path.endsWith('CLAUDE.md'))
			?.read()
			.toString() ?? ''
	);
}

export function fakeAgent(shoot: Agent['shoot'], context: Context = 'default'): Agent {
	return {
		id: 'claude-code',
		facts: {version: 'fake', path: '', source: 'test', billing: 'key', sandbox: 'none', managed: []},
		stage({snapshot, hook, turns}, project) {
			const around = readContextFiles(project, context, turns);
			const identity = hashOf('fake', project.access.env);
			return {
				hook,
				context,
				staging: stageArm(snapshot, hook, around),
				provider: {
					identity,
					agentVersion: 'fake',
					billing: 'key',
					account: 'API key',
					place: 'fake',
					takesHistory: true,
				},
				providerConfig: project.access,
				contextKey: hashOf(around.files.map(({hash}) => hash)),
			};
		},
		async probe(config) {
			const listing = listingOf(config);
			return {requestKey: hashOf(config.model, listing, memoryOf(config)), model: config.model, listing};
		},
		shoot,
		warm() {},
		stopReuse: () => false,
		secretsOf: () => [],
		whyUnusable: () => undefined,
		async prepare() {},
		describeProcesses: () => 'none',
		inspect: async () => [],
		runHooks: async () => attemptOf([]).trace,
		async close() {},
	};
}

/** The same with a prompt cache, in which the arms of a model share their system prefix. */
export function cachingAgent(shoot: Agent['shoot'], startAhead: PromptCache['startAhead'] = () => {}): Agent {
	const prefixesOf: PromptCache['prefixesOf'] = ({model, staging}) => ({
		system: model,
		request: `${model} ${staging.id}`,
	});
	return {...fakeAgent(shoot), promptCache: {prefixesOf, startAhead}};
}

/** Takes each shot as one plain request to the scripted model. */
export function askingModel(model: ScriptedModel): Agent['shoot'] {
	return async ({config, prompt, signal}: ShotRequest) => {
		const listing = listingOf(config).map(({name, description}) => `- ${name}: ${description}`);
		const reminder = `<system-reminder>with the Skill tool:\n\n${listing.join('\n')}\n\n${memoryOf(config)}`;
		const content = [reminder, prompt].map((text) => ({type: 'text', text}));
		const body = JSON.stringify({model: config.model, messages: [{role: 'user', content}]});
		try {
			const response = await fetch(`${model.url}/v1/messages`, {method: 'POST', body, signal});
			const reply = (await response.json()) as {content: {text?: string; input?: {skill: string}}[]};
			return attemptOf(
				reply.content.flatMap(({input}) => input?.skill ?? []),
				0,
				reply.content[0]?.text,
			);
		} catch (error) {
			if (signal.aborted) return cancelledAttempt;
			throw error;
		}
	};
}
