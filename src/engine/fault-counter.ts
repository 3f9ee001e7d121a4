import type {Attempt, Fault} from '../core/runner.ts';

const mostInARow = 5;

/** One shot with no reply has its own bad luck. After several in a row, the rest of the queue would only fail too. */
export class FaultCounter {
	private silent = 0;
	/** A server may reject one prompt every time, so these are counted by prompt. */
	private readonly rejected = new Set<string>();

	faultOf({fault, noResponse, rejected, trace}: Attempt, prompt: string): Fault | undefined {
		if (trace.model !== undefined) this.reset();
		if (fault) return fault;
		if (noResponse) this.silent++;
		if (rejected) this.rejected.add(prompt);
		if (this.silent + this.rejected.size < mostInARow) return undefined;
		this.reset();
		return noResponse ? 'noResponse' : 'rejected';
	}

	private reset(): void {
		this.silent = 0;
		this.rejected.clear();
	}
}
