import {z} from 'zod';
import {hashOf} from '../core/hash.ts';
import {sum} from '../core/lists.ts';
import {messageOf} from '../core/problem.ts';
import {offlineModel, type Attempt, type Probe, type Runner, type Setup, type ShotRequest} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import {failedTrace, type Step, type Trace} from '../core/shot.ts';
import type {Staging} from '../core/staging.ts';
import type {Loopback, Responder} from '../models/loopback.ts';
import {answerOffline} from '../models/offline.ts';
import {readRequest, type ModelRequest} from '../models/request.ts';
import type {Access} from '../project/claude-settings.ts';
import {conclude, type Exchange} from './conclude.ts';
import type {Connection} from './connect.ts';
import {cloudOf, readEnvironment, redact, type Environment} from './environment.ts';
import {exchange, type Limits} from './exchange.ts';
import {helperSettings} from './flags.ts';
import {Lane, type Layout} from './lane.ts';
import {layOut, type Launcher} from './layout.ts';
import {requestKey} from './request-key.ts';
import {knownProof, proveReuse, type Proof} from './reuse-proof.ts';
import {barToReuse, hasSessionStart, leftNoTrace} from './reuse.ts';

export type RunnerOptions = {
	readonly root: string;
	readonly settings: Settings;
	readonly connection: Connection;
	readonly loopback: Loopback;
	readonly access: Access;
};

const idleMs = 300_000;
const leastStartMs = 10_000;
const appliedSchema = z.object({applied: z.object({model: z.string()})});
const never = new AbortController().signal;

/** Takes shots through the real `claude`, in warm lanes. */
export class ClaudeRunner implements Runner {
	private readonly lanes = new Map<string, Lane>();
	private readonly limits: Limits;
	private readonly sweeper = setInterval(() => this.letIdleGo(), idleMs / 10).unref();
	private launcher: Launcher;
	private layouts = new WeakMap<Setup, Layout>();
	private proof: Proof | undefined;
	private proving: Promise<Proof> | undefined;
	private closed = false;

	constructor(private readonly options: RunnerOptions) {
		const {timeout, decideAfter} = options.settings;
		this.limits = {timeoutMs: timeout * 1000, decideAfterMs: decideAfter * 1000};
		this.launcher = this.launcherFor(options.access);
		this.proof = options.settings.reuse ? knownProof(options.connection.binary) : undefined;
		this.proving = this.proof && Promise.resolve(this.proof);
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

	/** Follows an edit of the settings files' `env` or credential helpers. */
	useAccess(access: Access): void {
		this.launcher = this.launcherFor(access);
		this.layouts = new WeakMap();
	}

	identity({model, staging}: Setup): string {
		const {provider, shapingKey, hookKey} = this.environment;
		const endpoints = Object.entries(provider).filter(([name]) => /_BASE_URL$|_USE_/.test(name));
		const where = model === offlineModel ? 'offline 1' : [endpoints, this.options.connection.billing.kind];
		return hashOf(where, this.options.connection.binary.version, shapingKey, staging.hooks.length > 0 ? hookKey : '');
	}

	private lane(name: string): Lane {
		const lane =
			this.lanes.get(name) ??
			new Lane(() => this.options.connection.sandbox.open(), Math.max(this.limits.timeoutMs, leastStartMs));
		this.lanes.set(name, lane);
		if (this.closed) void lane.close();
		return lane;
	}

	private layout(setup: Setup): Layout {
		const loopback = setup.model === offlineModel ? this.options.loopback : undefined;
		const layout = this.layouts.get(setup) ?? layOut(setup, {...this.launcher, loopback});
		this.layouts.set(setup, layout);
		return layout;
	}

	/** Starts the proof of reuse, unless it is known or under way. */
	prove(): Promise<Proof> {
		const {connection, loopback, settings} = this.options;
		if (!settings.reuse) return Promise.resolve({holds: false, reason: '--no-reuse is set'});
		this.proving ??= proveReuse(connection.binary, {...this.launcher, loopback}, (name) => this.lane(name)).then(
			(proof) => (this.proof = proof),
		);
		return this.proving;
	}

	/** How an arm gets its processes, in a few words. */
	describeMode({staging}: Setup): string {
		const reason =
			(this.options.settings.reuse ? undefined : '--no-reuse is set') ??
			barToReuse(staging) ??
			(this.proof?.holds === false ? this.proof.reason : undefined);
		return reason === undefined
			? this.proof
				? 'reused'
				: 'reused, once the reset is proved'
			: `single-use, because ${reason}`;
	}

	// A proof that is under way counts: a process that has been used waits for it.
	private reuses(staging: Staging | undefined): boolean {
		return (
			this.proving !== undefined &&
			this.proof?.holds !== false &&
			(staging === undefined || barToReuse(staging) === undefined)
		);
	}

	// `hooked` is the staging whose hooks run; a probe has none.
	private async send(
		lane: Lane,
		layout: Layout,
		request: ShotRequest,
		respond: Responder,
		hooked: Staging | undefined,
	): Promise<Exchange | undefined> {
		const {signal, waiting, prompt} = request;
		// The proof costs two starts, which only a queue longer than the pool earns back.
		if (hooked && waiting >= this.options.settings.concurrency && !barToReuse(hooked)) void this.prove();
		this.makeRoom(lane);
		const worker = await lane.acquire(layout, signal, this.reuses(hooked));
		if (!worker) return undefined;
		const {session} = worker;
		if (session.route) session.route.respond = respond;
		if (!this.reuses(hooked))
			this.startAhead(
				lane,
				layout,
				hooked,
				() => lane.idleCount < Math.min(waiting, this.options.settings.concurrency),
			);
		const seen = await exchange(session, request, this.limits);

		const keep = this.reuses(hooked) && leftNoTrace(seen, prompt);
		if (keep) {
			worker.ready = this.prove().then(async ({holds}) => {
				if (!holds) throw new Error('the reset is not proved');
				await session.rewind(this.limits.timeoutMs);
			});
		}
		lane.release(worker, keep);
		return seen;
	}

	private startAhead(lane: Lane, layout: Layout, hooked: Staging | undefined, wanted: () => boolean): void {
		// A SessionStart hook would run, and perhaps spend, for a shot that may never be asked for.
		if (hooked && hasSessionStart(hooked)) return;
		lane.warm(layout, () => wanted() && this.processCount() <= 2 * this.options.settings.concurrency).catch(() => {});
	}

	private processCount(): number {
		return sum([...this.lanes.values()].map(({size}) => size));
	}

	private makeRoom(needy: Lane): void {
		while (this.processCount() > 2 * this.options.settings.concurrency + 1) {
			const [lane] = [...this.lanes.values()]
				.filter((other) => other !== needy && other.idleCount > 0)
				.sort((a, b) => a.oldestIdle - b.oldestIdle);
			if (!lane) return;
			lane.shrink(lane.idleCount - 1);
		}
	}

	private letIdleGo(): void {
		for (const [name, lane] of this.lanes)
			if (Date.now() - lane.oldestIdle > idleMs) lane.shrink(name === 'live' ? 1 : 0);
	}

	warm(setup: Setup, processes: number): void {
		const lane = this.lane(setup.lane);
		void this.prove();
		this.makeRoom(lane);
		this.startAhead(lane, this.layout(setup), setup.staging, () => lane.size < processes);
	}

	async shoot(request: ShotRequest): Promise<Attempt> {
		const {setup, draw} = request;
		const hide = (text: string): string => redact(text, this.environment.secrets);
		const hideStep = (step: Step): Step =>
			step.kind === 'text'
				? {...step, text: hide(step.text)}
				: {...step, name: hide(step.name), ...(step.kind === 'tool' && {input: hide(step.input)})};
		const hideSteps = (steps: readonly Step[]): Step[] => steps.map(hideStep);
		try {
			const watched = {...request, onSteps: (steps: readonly Step[]) => request.onSteps(hideSteps(steps))};
			const seen = await this.send(
				this.lane(setup.lane),
				this.layout(setup),
				watched,
				(asked) => answerOffline(asked, draw),
				setup.staging,
			);
			if (!seen) return {trace: failedTrace('cancelled'), billable: false};
			const {trace, ...rest} = conclude(seen, setup.staging);
			const hooks = trace.hooks.map((run) => ({
				...run,
				text: hide(run.text),
				stderr: hide(run.stderr),
				detail: run.detail && hide(run.detail),
			}));
			const clean: Trace = {...trace, hooks, steps: hideSteps(trace.steps), reason: trace.reason && hide(trace.reason)};
			return setup.model === offlineModel
				? {...rest, billable: false, trace: {...clean, model: offlineModel, costUsd: 0}}
				: {...rest, trace: clean};
		} catch (error) {
			const reason = hide(messageOf(error));
			return {
				trace: failedTrace(reason),
				billable: false,
				fault: /not logged in|\/login/i.test(reason) ? 'login' : undefined,
			};
		}
	}

	// A cloud provider has its own models behind the aliases, and the model sets the listing budget.
	private async resolveAlias(setup: Setup): Promise<string> {
		if (setup.model === offlineModel || !cloudOf(this.environment.provider)) return setup.model;
		const lane = this.lane(`alias ${setup.model}`);
		const worker = await lane.acquire(
			layOut(setup, {...this.launcher, extraSettings: {disableAllHooks: true}}),
			never,
			false,
		);
		if (!worker) return setup.model;
		try {
			return appliedSchema.parse(await worker.session.control('get_settings', this.limits.timeoutMs)).applied.model;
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
		const layout = layOut(setup, {
			...this.launcher,
			loopback: this.options.loopback,
			extraSettings: withHooks ? {} : {disableAllHooks: true},
		});
		const lane = this.lane(`probe ${setup.lane}`);
		let request: ModelRequest | undefined;
		const waiting = setup.lane === 'live' ? 1 : 0;
		const seen = await this.send(
			lane,
			layout,
			{setup, prompt, draw: 0, waiting, signal: never, onSteps: () => {}},
			(asked) => {
				if (Array.isArray(asked.tools) && asked.tools.length > 0) request = asked;
				return answerOffline(asked, 0);
			},
			withHooks ? setup.staging : undefined,
		);
		if (!seen) throw new Error('cancelled');
		return {
			request,
			seen,
			root: lane.root,
			attempt: conclude(seen, withHooks ? setup.staging : {hooks: [], miswired: []}),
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

	async close(): Promise<void> {
		this.closed = true;
		clearInterval(this.sweeper);
		await Promise.all([...this.lanes.values()].map((lane) => lane.close()));
	}
}
