import {basename, posix} from 'node:path';
import {memo} from '../../core/memo.ts';
import {messageOf} from '../../core/problem.ts';
import type {StagedFile} from '../../core/staging.ts';
import type {Child} from '../../platform/child.ts';
import {diffFiles, markUnknown, type Contents} from '../folder.ts';
import type {Command, Workspace} from '../sandbox.ts';
import {releaseSlot, takeSlot} from '../slots.ts';
import type {Box} from './box.ts';
import {homeMark, type SyncPlan} from './protocol.ts';
import {RemoteProcess} from './remote-process.ts';
import {withRetry} from './service.ts';

type Copy = {
	contents?: Contents;
	files?: readonly StagedFile[];
	turn: Promise<unknown>;
	readonly processes: Set<RemoteProcess>;
};

const syncSeconds = 120;

/** One staged folder, kept in sync on every sandbox that runs a process for it. */
export class RemoteWorkspace implements Workspace {
	readonly root: string;
	// The local slot is the lock on the remote folder of the same name, since only this machine's launches share a sandbox.
	private readonly slot: string;
	private readonly name: string;
	private readonly copies = new Map<Box, Copy>();
	private files: readonly StagedFile[] = [];

	constructor(
		project: string,
		private readonly choose: (onChosen: (box: Box) => void) => Promise<Box>,
	) {
		this.slot = takeSlot(project);
		this.name = basename(this.slot);
		this.root = `${homeMark}/skillwatch/stages/${this.name}`;
	}

	private copyOn(box: Box): Copy {
		return memo(this.copies, box, () => ({turn: Promise.resolve(), processes: new Set()}));
	}

	// Sessions with this slot's name were left by a launch that was killed.
	private async endLeftovers(box: Box): Promise<void> {
		const sessions = await withRetry(() => box.handle.process.listSessions()).catch(() => []);
		for (const {sessionId} of sessions) if (sessionId.startsWith(`${this.name}-`)) box.endSession(sessionId);
	}

	private sync(box: Box): Promise<void> {
		const copy = this.copyOn(box);
		const mine = copy.turn.then(async () => {
			const {files} = this;
			if (copy.files === files) return;
			const {contents} = copy;
			if (!contents) await this.endLeftovers(box);
			// A link leads to a path on the user's machine.
			const copied = files.filter(({link}) => !link);
			const changes = diffFiles(contents ?? new Map(), copied);
			const write = changes.write.map(({path, hash, executable}) => ({path, hash, executable}));
			const plan: SyncPlan = {root: this.root, wipe: !contents, remove: changes.remove, write};
			const incoming = `${box.home}/skillwatch/incoming/${this.name}`;
			const sources = new Map(changes.write.map((file) => [file.hash, file.read()]));
			sources.set('plan.json', Buffer.from(JSON.stringify(plan)));
			const uploads = [...sources].map(([name, source]) => ({source, destination: `${incoming}/${name}`}));
			copy.files = undefined;
			copy.contents = contents && markUnknown(contents, changes);
			await withRetry(() => box.handle.fs.uploadFiles(uploads));
			const failure = await box.runAgent('sync', `${incoming}/plan.json`, syncSeconds);
			if (failure !== undefined) throw new Error(`the files could not be staged: ${failure}`);
			Object.assign(copy, {contents: changes.contents, files});
		});
		copy.turn = mine.catch(() => {});
		return mine;
	}

	async put(files: readonly StagedFile[]): Promise<void> {
		this.files = files;
		const inUse = [...this.copies].filter(([, {processes}]) => processes.size > 0);
		await Promise.all(
			inUse.map(([box, {processes}]) =>
				this.sync(box).catch((error: unknown) => {
					// Prestarted processes would measure the old text.
					for (const process of processes) process.lose(`its files could not be updated (${messageOf(error)})`);
					box.checkHealth();
				}),
			),
		);
	}

	start(command: Command): Child {
		const place = async (onChosen: (box: Box) => void): Promise<Box> => {
			const box = await this.choose(onChosen);
			const {processes} = this.copyOn(box);
			processes.add(process);
			void process.exited.then(() => processes.delete(process));
			await this.sync(box);
			return box;
		};
		const {root} = this;
		const process = new RemoteProcess(place, this.name, {...command, root, folder: posix.join(root, command.folder)});
		return process;
	}

	async dispose(): Promise<void> {
		releaseSlot(this.slot);
	}
}
