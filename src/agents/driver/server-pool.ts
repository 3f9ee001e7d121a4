import {EventEmitter, once} from 'node:events';
import type {Staging} from '../../core/staging.ts';
import {untilAborted} from '../../platform/abort.ts';
import type {Workspace} from '../../sandbox/sandbox.ts';
import {within} from '../shared/agent-process.ts';
import type {LoopbackRoute} from '../shared/loopback-server.ts';
import {startMs, type Decide, type Installed, type Server} from './driver.ts';

/** A free pool goes to the loopback model. No process of a paid one is ended while its `lock` file exists. */
type Use = {readonly model: string | undefined; readonly isFree: boolean; readonly lock: string};

/** A server, for the length of one shot. */
export type Lease = {
	readonly server: Server;
	/** The workspace's path, as the process sees it. */
	readonly root: string;
	/** Whether it has taken a shot before. */
	readonly isReused: boolean;
	/** Sets how the loopback model answers. */
	answerWith(decide: Decide): void;
	/** `retire` ends the process, once its other shots are over. */
	release(retire: boolean): void;
};

/** One workspace with its process. */
type Host = {
	staging: Staging;
	ready: Promise<Server>;
	server?: Server;
	active: number;
	shots: number;
	isRetired: boolean;
	decide?: Decide;
	readonly workspace: Promise<Workspace>;
	readonly route?: LoopbackRoute;
};

// Some of these programs hold hundreds of megabytes.
const idleMs = 120_000;

/** The processes of one model, for variants that take turns. Another variant's skills are staged only between shots. */
export class ServerPool {
	private readonly hosts = new Set<Host>();
	private readonly events = new EventEmitter().setMaxListeners(0);
	private idleTimer: NodeJS.Timeout | undefined;

	constructor(
		private readonly installed: Installed,
		private readonly use: Use,
	) {}

	/** Ends all processes but `kept` of them, once the pool has gone unused for a while. */
	shrinkWhenIdle(kept: number): void {
		clearTimeout(this.idleTimer);
		this.idleTimer = setTimeout(() => {
			if ([...this.hosts].every(({active}) => active === 0)) this.shrink(kept);
			else this.idleTimer?.refresh();
		}, idleMs).unref();
	}

	/** Starts a process for this variant, unless one is waiting. With `unused`, it must not have taken a shot. */
	warm(staging: Staging, unused = false): void {
		if (this.usable(unused).length === 0) this.start(staging);
	}

	/** With `alone`, the process has taken no shot and takes no other. */
	async acquire(staging: Staging, signal: AbortSignal, alone = false): Promise<Lease> {
		const host = await this.reserve(staging, signal, alone);
		const isReused = host.shots++ > 0;
		const release = (retire: boolean): void => {
			host.active--;
			this.update(host, retire);
		};
		try {
			const server = await untilAborted(host.ready, signal);
			const {root} = await host.workspace;
			return {server, root, isReused, release, answerWith: (decide) => (host.decide = decide)};
		} catch (error) {
			release(false);
			throw error;
		}
	}

	/** Ends the idle processes, all but `kept` of them. */
	shrink(kept: number): void {
		for (const host of [...this.hosts].filter(({active}) => active === 0).slice(kept)) this.end(host);
	}

	private usable(unused: boolean): Host[] {
		return [...this.hosts].filter(({isRetired, active, shots}) => !isRetired && (!unused || active + shots === 0));
	}

	private async reserve(staging: Staging, signal: AbortSignal, alone: boolean): Promise<Host> {
		const {driver, settings} = this.installed;
		// The loopback model tells shots apart by their process.
		const capacity = this.use.isFree ? 1 : driver.shotsPerProcess;
		const most = this.use.isFree ? Math.min(2, settings.concurrency) : Math.ceil(settings.concurrency / capacity);
		for (;;) {
			signal.throwIfAborted();
			this.endRetired();
			const usable = this.usable(alone);
			const host =
				usable.find((one) => one.staging.id === staging.id && one.active < capacity) ??
				usable.find(({active}) => active === 0) ??
				(alone || usable.length < most ? this.start(staging) : undefined);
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
		const {driver, setup, sandbox, loopback} = this.installed;
		const {model, isFree, lock} = this.use;
		const decide: Decide = (request) => host.decide?.(request) ?? {skills: [], text: 'OK'};
		const route = isFree ? loopback.route((path, body) => driver.serve(path, body, decide)) : undefined;
		const workspace = sandbox.open();
		const launch = async (): Promise<Server> => {
			const opened = await workspace;
			await opened.put(staging.files);
			const start: Workspace['start'] = (command) => opened.start({...command, locks: isFree ? undefined : [lock]});
			host.server = await setup.start({workspace: {...opened, start}, model, loopback, loopbackUrl: route?.url});
			return host.server;
		};
		const ready = within(launch(), startMs, 'start');
		const host: Host = {staging, workspace, route, ready, active: 0, shots: 0, isRetired: false};
		this.hosts.add(host);
		host.ready.catch(() => this.update(host, true));
		return host;
	}

	private restage(host: Host, staging: Staging): void {
		host.staging = staging;
		host.ready = host.ready.then(async (server) => {
			await (await host.workspace).put(staging.files);
			await within(server.reload(), startMs, 'read the skills again');
			return server;
		});
		host.ready.catch(() => this.update(host, true));
	}

	private update(host: Host, retire: boolean): void {
		host.isRetired ||= retire;
		this.endRetired();
		this.events.emit('change');
	}

	private endRetired(): void {
		const {mostShots = Infinity} = this.installed.driver;
		for (const host of this.hosts) {
			host.isRetired ||= host.server?.isAlive === false || host.shots >= mostShots;
			if (host.isRetired && host.active === 0) this.end(host);
		}
	}

	private end(host: Host): void {
		this.hosts.delete(host);
		host.route?.close();
		host.workspace.then((workspace) => workspace.dispose()).catch(() => {});
	}
}
