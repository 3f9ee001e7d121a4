import {EventEmitter, once} from 'node:events';
import pTimeout from 'p-timeout';
import type {Staging} from '../../core/staging.ts';
import type {Sandbox, Workspace} from '../../sandbox/sandbox.ts';
import {within} from '../shared/agent-process.ts';
import type {LoopbackRoute, LoopbackServer} from '../shared/loopback-server.ts';
import type {Driver, LoopbackAnswer, LoopbackRequest, Server, Setup} from './driver.ts';

export type PoolOptions = {
	readonly driver: Driver;
	readonly setup: Setup;
	readonly sandbox: Sandbox;
	readonly model: string | undefined;
	/** Set for a pool whose requests go to the loopback model. */
	readonly loopback?: LoopbackServer;
	/** No process is ended while one of these files exists. */
	readonly locks?: readonly string[];
	readonly mostShots: number;
	readonly startMs: number;
};

/** A server, for the length of one shot. */
export type Lease = {
	readonly server: Server;
	/** The workspace's path, as the process sees it. */
	readonly root: string;
	/** Whether it has taken a shot before. */
	readonly isReused: boolean;
	/** Sets how the loopback model answers. */
	answerWith(decide: (request: LoopbackRequest) => LoopbackAnswer): void;
	/** `retire` ends the process, once its other shots are over. */
	release(retire: boolean): void;
};

type Started = {readonly workspace: Workspace; readonly server: Server};

/** One workspace with its process. */
type Host = {
	staging: Staging;
	ready: Promise<Started>;
	started?: Started;
	active: number;
	shots: number;
	isRetired: boolean;
	decide?: (request: LoopbackRequest) => LoopbackAnswer;
	readonly workspace: Promise<Workspace>;
	readonly route?: LoopbackRoute;
};

/** The processes of one model, for variants that take turns. Another variant's skills are staged only between shots. */
export class ServerPool {
	private readonly hosts = new Set<Host>();
	private readonly ending = new Set<Promise<void>>();
	private readonly events = new EventEmitter().setMaxListeners(0);
	private isClosed = false;

	constructor(private readonly options: PoolOptions) {}

	get isIdle(): boolean {
		return [...this.hosts].every(({active}) => active === 0);
	}

	// The loopback model tells shots apart by their process.
	private get capacity(): number {
		return this.options.loopback ? 1 : this.options.driver.shotsPerProcess;
	}

	/** Starts a process for this variant, unless one is waiting. With `unused`, it must not have taken a shot. */
	warm(staging: Staging, unused = false): void {
		const isWaiting = ({isRetired, active, shots}: Host): boolean => !isRetired && (!unused || active + shots === 0);
		if (!this.isClosed && ![...this.hosts].some(isWaiting)) this.start(staging);
	}

	/** With `alone`, the process has taken no shot and takes no other. */
	async acquire(staging: Staging, signal: AbortSignal, alone = false): Promise<Lease> {
		const host = await this.reserve(staging, signal, alone);
		const isReused = host.shots++ > 0;
		const release = (retire: boolean): void => {
			host.active--;
			host.isRetired ||= retire;
			this.tidy();
		};
		try {
			const {workspace, server} = await pTimeout(host.ready, {milliseconds: Number.POSITIVE_INFINITY, signal});
			return {server, root: workspace.root, isReused, release, answerWith: (decide) => (host.decide = decide)};
		} catch (error) {
			release(false);
			throw error;
		}
	}

	/** Ends the idle processes, all but `kept` of them. */
	shrink(kept: number): void {
		for (const host of [...this.hosts].filter(({active}) => active === 0).slice(kept)) this.end(host);
	}

	async close(): Promise<void> {
		this.isClosed = true;
		for (const host of this.hosts) this.end(host);
		this.events.emit('change');
		await Promise.all(this.ending);
	}

	private async reserve(staging: Staging, signal: AbortSignal, alone: boolean): Promise<Host> {
		for (;;) {
			signal.throwIfAborted();
			if (this.isClosed) throw new Error('cancelled');
			this.tidy(false);
			const usable = [...this.hosts].filter(({isRetired, shots}) => !isRetired && (!alone || shots === 0));
			const most = this.options.loopback ? 2 : Math.ceil(this.options.mostShots / this.capacity);
			const host =
				usable.find((one) => one.staging.id === staging.id && one.active < this.capacity) ??
				usable.find(({active}) => active === 0) ??
				(alone || usable.length < Math.min(most, this.options.mostShots) ? this.start(staging) : undefined);
			if (host) {
				if (host.staging.id !== staging.id) this.restage(host, staging);
				host.active++;
				host.isRetired = alone;
				return host;
			}
			await once(this.events, 'change', {signal});
		}
	}

	private start(staging: Staging): Host {
		const {driver, setup, sandbox, model, loopback, startMs, locks} = this.options;
		const silent: LoopbackAnswer = {skills: [], text: 'OK'};
		const route = loopback?.route((exchange) => driver.serve(exchange, (request) => host.decide?.(request) ?? silent));
		const workspace = sandbox.open();
		const launch = async (): Promise<Started> => {
			const opened = await workspace;
			await opened.put(staging.files);
			if (!this.hosts.has(host)) throw new Error('cancelled');
			const start: Workspace['start'] = (command) => opened.start({...command, locks});
			const server = await setup.start({workspace: {...opened, start}, model, loopbackUrl: route?.url});
			return (host.started = {workspace: opened, server});
		};
		const host: Host = {
			staging,
			workspace,
			route,
			active: 0,
			shots: 0,
			isRetired: false,
			ready: within(launch(), startMs, 'start'),
		};
		this.hosts.add(host);
		this.retireOnFailure(host);
		return host;
	}

	private restage(host: Host, staging: Staging): void {
		host.staging = staging;
		host.ready = host.ready.then(async (started) => {
			await started.workspace.put(staging.files);
			await within(started.server.reload(), this.options.startMs, 'read the skills again');
			return started;
		});
		this.retireOnFailure(host);
	}

	private retireOnFailure(host: Host): void {
		host.ready.catch(() => {
			host.isRetired = true;
			this.tidy();
		});
	}

	private tidy(announce = true): void {
		for (const host of this.hosts) {
			host.isRetired ||= host.started?.server.isUsable === false;
			if (host.isRetired && host.active === 0) this.end(host);
		}
		if (announce) this.events.emit('change');
	}

	private end(host: Host): void {
		this.hosts.delete(host);
		host.route?.close();
		const ended = host.workspace.then((workspace) => workspace.dispose()).catch(() => {});
		this.ending.add(ended);
		void ended.then(() => this.ending.delete(ended));
	}
}
