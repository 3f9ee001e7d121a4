import type {Arm, ArmChoice, ArmSpec, Variant} from '../core/arm.ts';
import type {Settings} from '../core/settings.ts';
import type {Snapshot} from '../core/snapshot.ts';
import type {SavedResults} from '../store/saved-results.ts';
import type {Progress} from './batch.ts';
import type {LaterStep} from './forecast.ts';
import type {TargetGroup} from './plan.ts';
import type {Results} from './results.ts';
import type {Sampler} from './sampler.ts';
import type {ShotLog} from './shot-log.ts';

export type MeasureResult = {
	/** Every target has its shots. */
	readonly complete: boolean;
	/** It was cancelled, declined or halted, so work that depends on it should not start. */
	readonly stopped: boolean;
};

/** What a caller adds to the plan of its shots. */
export type LaterWork = {
	/** The steps that follow, so that one plan and one yes cover them too. It is called once stored shots are known. */
	readonly later?: () => readonly LaterStep[];
	/** Makes the sampler that adds shots as results arrive. `later` should say how many. */
	readonly sample?: () => Sampler;
	/** Why the plan needs a yes however small it is. */
	readonly consent?: string;
	/** An earlier plan has announced these shots, so they get no plan and no question. The cap still holds. */
	readonly isPlanned?: boolean;
	readonly onProgress?: (progress: Progress) => void;
};

/** What grading and authoring need of a session. `session/measure.ts` provides it. */
export type Measurer = {
	readonly settings: Settings;
	readonly results: Results;
	readonly log: ShotLog;
	readonly saved: SavedResults;
	/** What the session has spent so far. */
	spentUsd(): number;
	/** Builds one arm for each difference, from one reading of the context and the provider. */
	arms(shared: ArmChoice, differences: readonly Partial<ArmSpec>[]): Arm[];
	arm(choice: ArmChoice): Arm;
	saveVariant(snapshot: Snapshot): Variant;
	/** Throws if no shot of this model could be taken. Pass `{endpoint: undefined}` to ask about Claude Code. */
	requireUsable(model: string, where?: Pick<ArmSpec, 'endpoint' | 'agent'>): void;
	/** Hides the known secrets in a text. */
	readonly redact: (text: string) => string;
	/** Shows how far a job of several steps has come. */
	readonly report: (progress: Progress) => void;
	/** Takes the shots that the targets lack. */
	measure(groups: readonly TargetGroup[], later?: LaterWork): Promise<MeasureResult>;
};
