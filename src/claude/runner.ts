import {setMaxListeners} from 'node:events';
import * as z from 'zod';
import {hashOf} from '../core/hash.ts';
import {messageOf, UserError} from '../core/problem.ts';
import {
	offlineModel,
	type Attempt,
	type Fault,
	type Probe,
	type Runner,
	type Setup,
	type ShotRequest,
} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import {failedTrace, type Step} from '../core/shot.ts';
import type {Loopback} from '../models/loopback.ts';
import {answerOffline} from '../models/offline.ts';
import {readRequest, type ModelRequest} from '../models/request.ts';
import type {Access} from '../project/claude-settings.ts';
import {concludeReply, takeAnswer} from './answer.ts';
import {conclude, type Exchange} from './conclude.ts';
import type {Connection} from './connect.ts';
import {cloudOf, readEnvironment, withoutThisMachine, type Environment} from './environment.ts';
import {helperSettings} from './flags.ts';
import {layOut, type Launcher} from './layout.ts';
import {ProcessPool, type Target} from './process-pool.ts';
import {redactSteps, redactTrace} from './redact.ts';
import {requestKey} from './request-key.ts';
import {SessionLost} from './session.ts';

export type RunnerOptions = {
	readonly root: string;
	readonly settings: Settings;
	readonly connection: Connection;
	readonly loopback: Loopback;
	readonly access: Access;
};

const appliedSchema = z.object({applied: z.object({model: z.string()})});
const never = new AbortController().signal;
setMaxListeners(0, never);
const hooksOff = {disableAllHooks: true};

function faultOfStart(error: unknown): Fault | undefined {
	if (error instanceof SessionLost) return 'lost';
	if (error instanceof UserError) return 'sandbox';
	return /not logged in|\/login/i.test(messageOf(error)) ? 'login' : undefined;
}

/** Takes shots and probes through the real `claude`. */
export class ClaudeRunner implements Runner {
	readonly pool: ProcessPool;
	private launcher: Launcher;
	private targets = new WeakMap<Setup, Target>();

	constructor(private readonly options: RunnerOptions) {
		this.launcher = this.launcherFor(options.access);
		this.pool = new ProcessPool(options.settings, options.connection, () => this.recorder);
	}

	private launcherFor(access: Access): Launcher {
		const {root, settings, connection} = this.options;
		return {
			program: connection.binary.path,
			environment: readEnvironment(access, settings.passEnv),
			helpers: helperSettings(access, root),
		};
	}

	private get environment(): Environment {
		return this.launcher.environment;
	}

	private get recorder(): Launcher {
		return {...this.launcher, loopback: this.options.loopback};
	}

	/** Follows an edit of the settings files' `env` or credential helpers. */
	useAccess(access: Access): void {
		this.launcher = this.launcherFor(access);
		this.targets = new WeakMap();
	}

	// A Daytona sandbox is another machine, which the request describes and on which hooks may act otherwise.
	identity({model, staging}: Setup): string {
		const {provider, shapingKey, hookKey} = this.environment;
		const {billing, binary, fleet} = this.options.connection;
		const endpoints = Object.entries(provider).filter(([name]) => /_BASE_URL$|_USE_/.test(name));
		const where = model === offlineModel ? 'offline 1' : [endpoints, billing.kind, ...(fleet ? ['daytona'] : [])];
		return hashOf(where, binary.version, shapingKey, staging.hooks.length > 0 ? hookKey : '');
	}

	private target(setup: Setup): Target {
		const known = this.targets.get(setup);
		if (known) return known;
		const {fleet} = this.options.connection;
		const offline = setup.model === offlineModel;
		const remote = fleet && {program: fleet.program, environment: withoutThisMachine(this.environment), helpers: {}};
		const target = {
			lane: this.pool.lane(setup.lane, offline),
			layout: layOut(setup, offline ? this.recorder : (remote ?? this.launcher)),
			hooked: setup.staging,
		};
		this.targets.set(setup, target);
		return target;
	}

	warm(setup: Setup, processes: number): void {
		this.pool.warm(this.target(setup), processes);
	}

	private async attempt(request: ShotRequest): Promise<Attempt | undefined> {
		const {setup, draw} = request;
		const {task} = setup;
		const target = this.target(setup);
		if (task?.kind === 'answer') {
			const {base} = this.options.connection.fleet ? withoutThisMachine(this.environment) : this.environment;
			const tools = {node: this.options.connection.fleet ? 'node' : process.execPath, env: base};
			return this.pool.withOwnLane((lane) => takeAnswer(lane, target.layout, request, task, tools));
		}
		const seen = await this.pool.send(target, request, (asked) => answerOffline(asked, draw));
		return seen && (task ? concludeReply(seen, setup, task) : conclude(seen, setup.staging));
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {setup} = request;
		const {secrets} = this.environment;
		try {
			const onSteps = (steps: readonly Step[]): void => request.onSteps(redactSteps(steps, secrets));
			const attempt = await this.attempt({...request, onSteps});
			if (!attempt) return {trace: failedTrace('cancelled'), billable: false};
			const trace = redactTrace(attempt.trace, secrets);
			return setup.model === offlineModel
				? {...attempt, billable: false, trace: {...trace, model: offlineModel, costUsd: 0}}
				: {...attempt, trace};
		} catch (error) {
			const trace = redactTrace(failedTrace(messageOf(error)), secrets);
			return {trace, billable: false, fault: faultOfStart(error), mute: !request.signal.aborted};
		}
	}

	// A cloud provider has its own models behind the aliases, and the model sets the listing budget.
	private async resolveAlias(setup: Setup): Promise<string> {
		if (setup.model === offlineModel || !cloudOf(this.environment.provider)) return setup.model;
		const lane = this.pool.lane(`alias ${setup.model}`, true);
		const worker = await lane.acquire(layOut(setup, {...this.launcher, extraSettings: hooksOff}), never, false);
		if (!worker) return setup.model;
		try {
			return appliedSchema.parse(await worker.session.control('get_settings', this.pool.limits.timeoutMs)).applied
				.model;
		} finally {
			lane.release(worker, true);
		}
	}

	/** Sends a prompt to the loopback recorder in place of a model, and returns what was seen on both sides. */
	async record(
		given: Setup,
		prompt: string,
		withHooks: boolean,
	): Promise<{request?: ModelRequest; attempt: Attempt; seen: Exchange; root: string}> {
		const setup = {...given, model: await this.resolveAlias(given)};
		const layout = layOut(setup, {...this.recorder, extraSettings: withHooks ? {} : hooksOff});
		const target = {
			lane: this.pool.lane(`probe ${setup.lane}`, true),
			layout,
			hooked: withHooks ? setup.staging : undefined,
		};
		let request: ModelRequest | undefined;
		const seen = await this.pool.send(
			target,
			{setup, prompt, draw: 0, waiting: 0, signal: never, onSteps: () => {}},
			(asked) => {
				// A hook's own request has no tools, and neither has a judge's.
				if (setup.task?.kind === 'reply' || (Array.isArray(asked.tools) && asked.tools.length > 0)) request = asked;
				return setup.task ? [{type: 'text', text: 'OK'}] : answerOffline(asked, 0);
			},
		);
		if (!seen) throw new Error('cancelled');
		const attempt = conclude(seen, withHooks ? setup.staging : {hooks: [], miswired: []});
		return {
			request,
			seen,
			root: target.lane.root,
			attempt: {...attempt, trace: redactTrace(attempt.trace, this.environment.secrets)},
		};
	}

	async probe(setup: Setup): Promise<Probe> {
		const {request, attempt, seen, root} = await this.record(setup, 'Hello', false);
		if (!request) throw new Error(attempt.trace.reason ?? 'claude sent no request');
		return {
			requestKey: requestKey(request, root),
			model: setup.model === offlineModel ? offlineModel : request.model,
			listing: readRequest(request).listing,
			contextWindow: Object.values(seen.result?.modelUsage ?? {})[0]?.contextWindow,
		};
	}
}
