import type {AgentId} from '../core/agent-names.ts';
import type {Arm, ArmSpec, BillingKind} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import type {Problem} from '../core/problem.ts';
import type {Probe, ProviderSettings, Runner} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import type {Trace} from '../core/shot.ts';
import type {Project} from '../project/project.ts';
import type {Driver} from './driver/driver.ts';

/** What `check` and the reports say about an agent. */
export type AgentFacts = {
	readonly version: string;
	/** The program, and how it was found. */
	readonly path: string;
	readonly source: string;
	/** How shots were to be billed at launch. */
	readonly billing: BillingKind;
	/** Such as "local, confined". */
	readonly sandbox: string;
	/** Why shots are not sandboxed, when they are not. `forLogin` is set when only the login stands in the way. */
	readonly unsandboxed?: {readonly reason: string; readonly forLogin: boolean};
	/** The keys of the managed settings in force. */
	readonly managed: readonly string[];
	/** What is personal and cannot be kept out of its requests, a sentence each. */
	readonly personal?: readonly string[];
};

/** The parts of an arm that its agent provides. An agent may also narrow the spec, such as by dropping the hook. */
export type Staged = Pick<Arm, 'staging' | 'provider' | 'providerConfig' | 'context' | 'contextKey' | 'hook'> &
	Partial<Pick<Arm, 'model' | 'session'>>;

/** The model of the user's own sessions, and the skills whose descriptions it gets. */
export type DefaultListing = {readonly model: string; readonly described: readonly string[]};

export type OpenOptions = {
	/** Leaves remote sandboxes up at the end. */
	readonly keepWarm: boolean;
	readonly tell: (status: string) => void;
};

/** A program that can take shots. Only its folder in `agents/` knows its paths and its protocol. */
export type Agent = Runner & {
	readonly id: AgentId;
	readonly facts: AgentFacts;
	/** Lays a variant out as this agent's files. Calls with the same `project` see the same context and provider. */
	stage(spec: ArmSpec, project: Project): Staged;
	/** The credentials that a shot under these settings may use, managed ones included. */
	secretsOf(settings: ProviderSettings): readonly string[];
	/** Why no shot of this model can be taken, such as a missing credential. */
	whyUnusable(model: string): Error | undefined;
	/** Does the slow setup that the first shot needs, such as making remote sandboxes. */
	prepare(): Promise<void>;
	/** How the arm gets its processes, in a few words. */
	describeProcesses(arm: Arm): string;
	/** Free tests for what would keep the arm's shots from counting. */
	inspect(arm: Arm, cases: readonly Case[]): Promise<Problem[]>;
	/** For an arm whose model is `default`. `measured` is the probe of the model that it is compared with. */
	probeDefault?(arm: Arm, measured: Promise<Probe | undefined>): Promise<DefaultListing | undefined>;
	/** Runs the arm's hooks on a prompt, with no model behind them. */
	runHooks(arm: Arm, prompt: string): Promise<Trace>;
	close(): Promise<void>;
};

// Each is loaded only when it is asked for.
const drivers: Readonly<Record<Driver['id'], () => Promise<{readonly driver: Driver}>>> = {
	codex: () => import('./codex/driver.ts'),
	gemini: () => import('./gemini/driver.ts'),
	opencode: () => import('./opencode/driver.ts'),
};

export async function openOtherAgent(id: Driver['id'], project: Project, settings: Settings): Promise<Agent> {
	const [{DriverAgent}, {driver}] = await Promise.all([import('./driver/driver-agent.ts'), drivers[id]()]);
	return DriverAgent.open(driver, project, settings);
}
