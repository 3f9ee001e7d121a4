import QuickLru from 'quick-lru';
import type {Distribution, InstallProblem} from '../../../core/install.ts';
import {memo} from '../../../core/memo.ts';
import {messageOf} from '../../../core/problem.ts';
import type {Snapshot} from '../../../core/snapshot.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import type {Connection} from '../connect.ts';
import {loadResult, saveResult} from '../../test-cache.ts';
import {explainInstall} from './explain.ts';
import {observationSchema, type Observation} from './observation.ts';
import {InstallObserver} from './observe.ts';
import {copyProject, type ProjectCopy} from './project-copy.ts';
import type {Tester} from './test-session.ts';
import {untested} from './explain-plugins.ts';

type Explain = (seen: Observation) => InstallProblem[];

// Raise it when the test changes, so that cached results are not used.
const revision = 1;

/** Tests a project as its users get it, once for each state of the files that the result depends on. */
export class InstallTester {
	private readonly observations = new QuickLru<string, Promise<Observation>>({maxSize: 32});
	private readonly running = new Set<Workspace>();
	private closed = false;

	constructor(
		private readonly connection: Pick<Connection, 'binary' | 'local'>,
		private readonly tester: Tester,
	) {}

	/** It never rejects: a test that could not be made is a warning. */
	async test(snapshot: Snapshot): Promise<InstallProblem[]> {
		const {distribution} = snapshot;
		if (!distribution || snapshot.skills.length + distribution.files.length === 0) return [];
		const copy = copyProject(snapshot, distribution);
		const explain: Explain = (seen) => explainInstall({seen, snapshot, distribution, policy: this.tester.policy});
		const observation = memo(this.observations, copy.key, () => this.observe(copy, distribution, explain));
		return observation.then(explain, (error: unknown) => (this.closed ? [] : [untested('.', messageOf(error))]));
	}

	private async observe(copy: ProjectCopy, distribution: Distribution, explain: Explain): Promise<Observation> {
		const {binary, local} = this.connection;
		const name = {kind: 'install', binary, inputs: [revision, copy.key, this.tester.policy]};
		const known = loadResult(name, observationSchema);
		if (known) return known;
		const workspace = await local.open();
		this.running.add(workspace);
		const start: Workspace['start'] = (command) => {
			if (this.closed) throw new Error('cancelled');
			return workspace.start(command);
		};
		try {
			if (this.closed) throw new Error('cancelled');
			const seen = await new InstallObserver(this.tester, {...workspace, start}, copy, distribution).run(explain);
			if (!this.closed) saveResult(name, seen);
			return seen;
		} finally {
			if (this.running.delete(workspace)) await workspace.dispose();
		}
	}

	async close(): Promise<void> {
		this.closed = true;
		const workspaces = [...this.running];
		this.running.clear();
		await Promise.all(workspaces.map((workspace) => workspace.dispose()));
	}
}
