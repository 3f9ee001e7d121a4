import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import QuickLru from 'quick-lru';
import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import {messageOf} from '../../core/problem.ts';
import {parseJson} from '../../core/text.ts';
import {cacheFolder, realPath} from '../../platform/folders.ts';
import {replaceAtomically} from '../../platform/write-files.ts';
import {statOf, textIfReadable} from '../../project/files/disk.ts';
import type {LocalSandbox} from '../../sandbox/local.ts';

export const proofSchema = z.object({holds: z.boolean(), reason: z.string().optional()});

/** The result of a free test of an agent against the loopback recorder. */
export type Proof = z.infer<typeof proofSchema>;

/** `inputs` is all else that the result depends on, such as a number that changes with the test itself. */
type Test<T> = {readonly kind: string; readonly schema: z.ZodType<T>; readonly inputs: unknown};

/** The results of the free tests of one program, on disk for later launches. */
export class TestCache {
	private readonly running = new QuickLru<string, Promise<unknown>>({maxSize: 64});

	/** `sandbox` is where the tests run. */
	constructor(
		private readonly binary: {readonly path: string; readonly version: string},
		private readonly sandbox: LocalSandbox,
	) {}

	// A wrapper script may report the same version and behave otherwise, so the file itself is part of the name.
	private pathOf({kind, inputs}: Test<unknown>): string {
		const {path, version} = this.binary;
		const stats = statOf(path);
		const hash = hashOf(realPath(path), stats?.size, stats?.mtimeMs, inputs);
		return join(cacheFolder(), `${kind}-${version.replaceAll(/[^\w.]/g, '')}-${hash}.json`);
	}

	load<T>(test: Test<T>): T | undefined {
		return test.schema.safeParse(parseJson(textIfReadable(this.pathOf(test)))).data;
	}

	save<T>(test: Test<T>, result: T): void {
		try {
			mkdirSync(cacheFolder(), {recursive: true});
			replaceAtomically(this.pathOf(test), JSON.stringify(result));
		} catch {
			// Without a cache folder the test runs again next time.
		}
	}

	/** The saved result, or else that of running the test now. Callers at the same time share one run. */
	async get<T>(test: Test<T>, run: () => Promise<T>, isSaved = (_result: T): boolean => true): Promise<T> {
		const runAndSave = async (): Promise<T> => {
			const result = await run();
			// A test whose processes were ended may still give a result, but a wrong one.
			if (isSaved(result) && !this.sandbox.isClosed) this.save(test, result);
			return result;
		};
		return test.schema.parse(
			await memo(this.running, hashOf(test.kind, test.inputs), async () => this.load(test) ?? runAndSave()),
		);
	}
}

/** Whether a process that has taken a shot sends what a new one would. Each program is tested once, for free. */
export class ReuseProof {
	known: Proof | undefined;
	private proving: Promise<Proof> | undefined;

	constructor(
		private readonly cache: TestCache,
		private readonly test: Test<Proof>,
		isAllowed: boolean,
	) {
		this.known = isAllowed ? cache.load(test) : {holds: false, reason: '--no-reuse is set'};
	}

	/** A test that is under way counts: a process that has been used waits for it. */
	get mayHold(): boolean {
		return this.known?.holds ?? this.proving !== undefined;
	}

	/** Starts the test, unless its result is known or it is under way. One that throws says nothing about the next launch. */
	async prove(run: () => Promise<Proof>): Promise<Proof> {
		if (this.known) return this.known;
		this.proving ??= this.cache
			.get(this.test, run)
			.catch((error: unknown) => ({holds: false, reason: messageOf(error)}))
			.then((proof) => (this.known ??= proof));
		return this.proving;
	}

	/** From now on each process takes one shot. Returns whether that is a change. `remember` keeps it so for this program. */
	stop(reason: string, remember = false): boolean {
		if (this.known?.holds === false) return false;
		this.known = {holds: false, reason};
		if (remember) this.cache.save(this.test, this.known);
		return true;
	}

	/** How an arm gets its processes, in a few words. `bar` is why this arm cannot reuse any. */
	describe(bar?: string): string {
		const reason = this.known?.holds === false ? this.known.reason : bar;
		if (reason !== undefined) return `single-use, because ${reason}`;
		return this.known ? 'reused' : 'reused, once a free test has proved that safe';
	}
}
