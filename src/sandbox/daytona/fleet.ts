import {randomUUID} from 'node:crypto';
import type {Daytona, Sandbox as Handle} from '@daytonaio/sdk';
import {hashOf} from '../../core/hash.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {sharedController, untilAborted} from '../../platform/abort.ts';
import {sandboxFailed, type Sandbox, type Workspace} from '../sandbox.ts';
import {Box, wake} from './box.ts';
import {programFor} from './protocol.ts';
import {RemoteProcess, RemoteWorkspace} from './remote-workspace.ts';
import {explain, findByLabels, lookUp, openService, ownLabels, remove, statusOf, withRetry} from './service.ts';

type FleetOptions = {
	readonly project: string;
	readonly size: number;
	readonly version: string;
	/** The model API's origin, if known. The sandbox checks that it can reach it. */
	readonly origin?: string;
	/** Leave the sandboxes running for the next command. */
	readonly keepWarm: boolean;
	readonly createSeconds: number;
	readonly tell: (message: string) => void;
};

// In minutes. Even if skillwatch dies, Daytona stops an idle sandbox, deletes it, and eventually ends a busy one.
const lifetimes = {
	warm: {autoStopInterval: 15, autoDeleteInterval: 120, ttlMinutes: 12 * 60},
	batch: {autoStopInterval: 5, autoDeleteInterval: 5, ttlMinutes: 6 * 60},
};
const installSeconds = 600;
const maxReplacements = 3;

/** The Daytona sandboxes of one launch, which share one queue of shots. */
export class Fleet implements Sandbox {
	readonly label: string;
	/** The `claude` to run there. */
	readonly program: string;
	private boxes: Box[] = [];
	/** Those to delete at the end. A name is added before its request, since one that times out leaves a sandbox behind. */
	private readonly created = new Set<string>();
	private readonly creating = new Set<Promise<unknown>>();
	private service: Daytona | undefined;
	private preparing: Promise<void> | undefined;
	private closing: Promise<void> | undefined;
	private replacements = 0;
	private readonly interrupted = sharedController();

	constructor(private readonly options: FleetOptions) {
		this.label = options.size > 1 ? `daytona ×${options.size}` : 'daytona';
		this.program = programFor(options.version);
	}

	private labels(isWarm: boolean): Record<string, string> {
		return {...ownLabels(), 'skillwatch-project': hashOf(this.options.project), 'skillwatch-warm': String(isWarm)};
	}

	private async create(service: Daytona): Promise<Handle> {
		const {keepWarm, createSeconds} = this.options;
		const name = `skillwatch-${randomUUID().slice(0, 13)}`;
		// The SDK mutates the labels. No environment variable is set here, because the whole organisation could read it.
		const request = async (): Promise<Handle> => {
			this.interrupted.signal.throwIfAborted();
			const labels = this.labels(keepWarm);
			const lifetime = lifetimes[keepWarm ? 'warm' : 'batch'];
			return service.create({name, labels, snapshot: 'daytona-medium', ...lifetime}, {timeout: createSeconds});
		};
		this.created.add(name);
		const creation = withRetry(request).catch(async (error: unknown) => {
			// An earlier attempt succeeded, and only its response was lost.
			const earlier = statusOf(error) === 409 ? await wake(service, name, () => {}) : undefined;
			if (!earlier) throw error;
			return earlier;
		});
		this.creating.add(creation);
		return creation.finally(() => this.creating.delete(creation));
	}

	private async provision(service: Daytona, index: number, warm: Handle | undefined): Promise<Box> {
		const {size, version, origin, tell} = this.options;
		const step = (message: string): void => {
			this.interrupted.signal.throwIfAborted();
			tell(`Daytona${size > 1 ? ` ${index + 1}/${size}` : ''}: ${message}`);
		};
		step(warm ? `reattaching to ${warm.name}…` : 'creating a sandbox…');
		const handle =
			(warm && (await wake(service, warm.id, () => step('it had stopped; starting it…')))) ??
			(await this.create(service));
		step(`checking for Claude Code ${version}…`);
		const box = await Box.setUp(service, handle, tell);
		const broken = await box.runAgent('install', version, installSeconds);
		if (broken !== undefined)
			throw sandboxFailed(
				`Claude Code ${version} could not be installed in the Daytona sandbox: ${broken}. Try again, or use --sandbox local.`,
			);
		if (origin) step(`checking that ${origin} can be reached…`);
		const blocked = origin && (await box.runAgent('reach', origin, 30));
		if (blocked)
			throw sandboxFailed(
				`The Daytona sandbox cannot reach ${origin} (${blocked}). It cannot reach a private gateway, and Daytona's lower tiers allow only some hosts. Use --sandbox local.`,
			);
		step('ready.');
		return box;
	}

	private async provisionAll(): Promise<void> {
		const service = (this.service ??= await openService());
		const warm = await findByLabels(service, this.labels(true));
		const results = await Promise.allSettled(
			Array.from({length: this.options.size}, (_, index) => this.provision(service, index, warm[index])),
		);
		const failure = results.find((result) => result.status === 'rejected');
		if (failure) {
			await this.removeCreated();
			throw failure.reason;
		}
		this.boxes = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
		if (this.options.keepWarm) for (const {handle} of this.boxes) this.created.delete(handle.name);
	}

	/** Creates or reattaches to the sandboxes, once. After a failure nothing is left behind, and it may be called again. */
	async prepare(): Promise<void> {
		this.preparing ??= this.provisionAll().catch((error: unknown) => {
			this.preparing = undefined;
			throw explain(error);
		});
		await untilAborted(this.preparing, this.interrupted.signal);
	}

	// Picks the least busy running sandbox. If all have died, new ones are created.
	private async place(process: RemoteProcess): Promise<Box> {
		for (;;) {
			await this.prepare();
			const living = this.boxes.filter(({dead}) => !dead);
			const [box] = living.filter(({recovering}) => !recovering).sort((a, b) => a.processes.size - b.processes.size);
			if (box) return process.assign(box);
			if (living.length > 0) await Promise.race(living.map(async ({recovering}) => recovering));
			else if (this.boxes.length > 0) {
				if (this.replacements === maxReplacements) throw sandboxFailed('the Daytona sandboxes keep dying');
				this.replacements++;
				[this.boxes, this.preparing] = [[], undefined];
			}
		}
	}

	async open(): Promise<Workspace> {
		await this.prepare();
		return new RemoteWorkspace(this.options.project, (process) => this.place(process));
	}

	private async removeCreated(): Promise<void> {
		const {service, options} = this;
		const removeOne = async (name: string): Promise<void> => {
			try {
				const handle = service && (await lookUp(service, name));
				if (!handle) return;
				await remove(handle);
				this.created.delete(name);
			} catch (error) {
				const advice = 'It expires by itself; "skillwatch clean" removes it now.';
				options.tell(`Daytona: ${name} could not be deleted (${messageOf(error)}). ${advice}`);
			}
		};
		await Promise.all([...this.created].map(removeOne));
	}

	private async shutDown(): Promise<void> {
		this.interrupted.abort(new UserError('Daytona was closed.', {code: 'ABORTED'}));
		const kept = this.boxes.filter(({handle}) => !this.created.has(handle.name));
		await Promise.all(kept.flatMap(({endings}) => [...endings]));
		// Deleting a sandbox also ends the wait for its creation. One whose request is still in flight appears later.
		await this.removeCreated();
		if (this.creating.size === 0) return;
		await Promise.allSettled(this.creating);
		await this.removeCreated();
	}

	/** Deletes the sandboxes that this launch created, unless they are kept warm. Reattached sandboxes stay. */
	close(): Promise<void> {
		return (this.closing ??= this.shutDown());
	}
}
