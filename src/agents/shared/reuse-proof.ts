import {messageOf} from '../../core/problem.ts';
import {cachedResult, loadResult, proofSchema, saveResult, type Proof, type TestName} from './test-cache.ts';

/** Whether a process that has taken a shot sends what a new one would. Each program is tested once, for free. */
export class ReuseProof {
	known: Proof | undefined;
	private proving: Promise<Proof> | undefined;

	constructor(
		private readonly name: TestName,
		isAllowed: boolean,
	) {
		this.known = isAllowed ? loadResult(name, proofSchema) : {holds: false, reason: '--no-reuse is set'};
	}

	/** A test that is under way counts: a process that has been used waits for it. */
	get mayHold(): boolean {
		return this.known?.holds ?? this.proving !== undefined;
	}

	/** Starts the test, unless its result is known or it is under way. One that throws says nothing about the next launch. */
	async prove(test: () => Promise<Proof>): Promise<Proof> {
		if (this.known) return this.known;
		this.proving ??= cachedResult(this.name, proofSchema, test)
			.catch((error: unknown) => ({holds: false, reason: messageOf(error)}))
			.then((proof) => (this.known ??= proof));
		return this.proving;
	}

	/** From now on each process takes one shot. Returns whether that is a change. `remember` keeps it so for this program. */
	stop(reason: string, remember = false): boolean {
		if (this.known?.holds === false) return false;
		this.known = {holds: false, reason};
		if (remember) saveResult(this.name, this.known);
		return true;
	}

	/** How an arm gets its processes, in a few words. `bar` is why this arm cannot reuse any. */
	describe(bar?: string): string {
		const reason = this.known?.holds === false ? this.known.reason : bar;
		if (reason !== undefined) return `single-use, because ${reason}`;
		return this.known ? 'reused' : 'reused, once a free test has proved that safe';
	}
}
