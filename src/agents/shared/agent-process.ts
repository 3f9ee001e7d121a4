import pTimeout from 'p-timeout';
import {sharedController, untilAborted} from '../../platform/abort.ts';
import type {Child, Exit} from '../../platform/child.ts';
import type {Command, Workspace} from '../../sandbox/sandbox.ts';

export function within<T>(work: Promise<T>, milliseconds: number, what: string): Promise<T> {
	return pTimeout(work, {milliseconds, message: `it did not ${what} within ${milliseconds / 1000} s`});
}

/** A command whose output goes to the class that starts it. */
export type AgentCommand = Omit<Command, 'onLine'>;

/** A process of an agent, which takes requests until it ends. */
export abstract class AgentProcess {
	/** Resolves, with an error that says how, once the process has gone. */
	readonly gone: Promise<Error>;
	isAlive = true;
	private readonly child: Child;
	private readonly ended = sharedController();

	constructor(workspace: Workspace, command: AgentCommand) {
		this.child = workspace.start({...command, onLine: (line) => this.receive(line)});
		this.gone = this.child.exited.then((exit) => {
			const error = this.errorOf(exit);
			this.isAlive = false;
			this.ended.abort(error);
			return error;
		});
	}

	/** Rejects if the process ends first. A race with `gone` would keep all past work alive while the process is reused. */
	whileAlive<T>(work: PromiseLike<T>): Promise<T> {
		return untilAborted(work, this.ended.signal);
	}

	/** Ends the process, and leaves its workspace in place. */
	kill(): void {
		this.isAlive = false;
		this.child.kill();
	}

	async close(): Promise<void> {
		this.kill();
		await this.gone;
	}

	protected write(message: object): void {
		this.child.write(JSON.stringify(message));
	}

	protected abstract receive(line: string): void;
	protected abstract errorOf(exit: Exit): Error;
}
