import type {Attempt, Fault} from '../core/runner.ts';

const mostInARow = 5;

/** One shot with no reply has its own bad luck. After several in a row, the rest of the queue would only fail too. */
export class FaultCounter {
	private silent = 0;
	/** A server may reject one prompt every time, so these are counted by prompt. */
	private readonly rejected = new Set<string>();

	faultOf({failure, trace}: Attempt, prompt: string): Fault | undefined {
		if (trace.model !== undefined) this.reset();
		if (failure?.kind === 'fault') return failure.fault;
		if (failure?.kind === 'rejected') this.rejected.add(prompt);
		else if (failure?.kind === 'noResponse' && trace.model === undefined) this.silent++;
		else return undefined;
		if (this.silent + this.rejected.size < mostInARow) return undefined;
		this.reset();
		return failure.kind;
	}

	private reset(): void {
		this.silent = 0;
		this.rejected.clear();
	}
}
