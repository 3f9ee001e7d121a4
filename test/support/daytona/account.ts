import {mkdirSync, rmSync, existsSync, writeFileSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {Box, type CreateBody, type Image} from './box.ts';
import type {Fault, PendingFault} from './faults.ts';

export type Recorded = {
	readonly method: string;
	/** Without the query. */
	readonly path: string;
	readonly query: string;
	/** For an upload, the destinations, one a line. */
	readonly body: string;
	readonly destinations: readonly string[];
};

/** All that the service remembers, and the controls that a test has over it. */
export class Account {
	/** Oldest first, the destroyed and the foreign included. */
	readonly boxes: Box[] = [];
	readonly requests: Recorded[] = [];
	readonly commands: string[] = [];
	readonly faults: PendingFault[] = [];
	/** How many boxes were created through the API. */
	created = 0;
	/** The most boxes that may exist, stopped ones included. */
	quota = Number.POSITIVE_INFINITY;
	/** Lists show destroyed boxes as started. */
	staleLists = false;
	#holding = false;
	readonly #image: Image;

	constructor(folder: string, claude: string) {
		mkdirSync(folder, {recursive: true});
		this.#image = {folder, claude: resolve(claude), npmFailureFlag: join(resolve(folder), 'npm-fails')};
		this.npmFails = false;
	}

	get npmFails(): boolean {
		return existsSync(this.#image.npmFailureFlag);
	}

	set npmFails(fails: boolean) {
		if (fails) writeFileSync(this.#image.npmFailureFlag, '');
		else rmSync(this.#image.npmFailureFlag, {force: true});
	}

	get liveBoxes(): Box[] {
		return this.boxes.filter(({state}) => state !== 'destroyed');
	}

	create(body: CreateBody): Box {
		const box = new Box(body, this.#image);
		if (this.#holding) box.state = 'creating';
		this.boxes.push(box);
		this.created++;
		return box;
	}

	addForeign(name: string, labels: Record<string, string> = {}): Box {
		const box = new Box({name, labels}, this.#image);
		this.boxes.push(box);
		return box;
	}

	/** New boxes stay "creating" until the function that this returns is called. */
	holdCreates(): () => void {
		this.#holding = true;
		return () => {
			this.#holding = false;
			for (const box of this.boxes) if (box.state === 'creating') box.state = 'started';
		};
	}

	stop(box: Box): void {
		box.halt('stopped');
	}

	destroy(box: Box): void {
		box.halt('destroyed');
	}

	dropSockets({partialReplay = false} = {}): void {
		const sessions = this.boxes.flatMap((box) => [...box.sessions.values()]);
		for (const {log} of sessions.flatMap(({commands}) => commands)) log.drop(partialReplay);
	}

	fail(fault: Fault): void {
		this.faults.push({...fault, left: fault.times ?? 1});
	}

	livePids(): number[] {
		return this.boxes.flatMap((box) => box.livePids());
	}
}
