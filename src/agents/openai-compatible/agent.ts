import {hashOf} from '../../core/hash.ts';
import type {Attempt, Probe, Runner, RunConfig, ShotRequest} from '../../core/runner.ts';
import {keyVariable} from './failure.ts';
import {openingOf} from './opening.ts';
import {LocalShot, type Limits} from './local-shot.ts';

/** Takes shots on an OpenAI-compatible server, without Claude Code. */
export class LocalRunner implements Runner {
	private readonly endpoint: string;

	constructor(
		endpoint: string,
		private readonly limits: Limits,
	) {
		const {origin, pathname} = new URL(endpoint);
		this.endpoint = origin + (pathname.replace(/(?<!\/)\/+$/, '') || '/v1');
	}

	identity(): string {
		return hashOf('endpoint 1', this.endpoint, this.limits.ctxLimit ?? 0);
	}

	// The request is our own, so nothing need be sent to know it.
	probe(setup: RunConfig): Promise<Probe> {
		const {system, tools = [], listing} = openingOf(setup);
		return Promise.resolve({requestKey: hashOf(setup.model, system, tools), model: setup.model, listing});
	}

	shoot(request: ShotRequest): Promise<Attempt> {
		return new LocalShot(request, {endpoint: this.endpoint, key: process.env[keyVariable]?.trim()}, this.limits).take();
	}

	warm(): void {}

	stopReuse(): boolean {
		return false;
	}

	oldShotsProblem(): undefined {}
}
