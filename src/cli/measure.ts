import type {Case} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import {requireRules} from '../diagnose/rule-scores.ts';
import type {Arm} from '../engine/results.ts';
import {Unfinished} from '../engine/consult.ts';
import {isLarge, planShots, type Job} from '../engine/plan.ts';
import {Session} from '../app/session.ts';
import {describePlan} from '../app/describe-plan.ts';
import {resultsOf, type Measurement} from '../app/measurement.ts';
import {say} from '../report/text/print.ts';
import type {Project} from '../project/project.ts';
import {findVariant} from '../app/find-variant.ts';
import {canAsk, requireYes} from './questions.ts';
import {exitCodes, type ExitCode} from './exit-codes.ts';
import type {Flags} from './options.ts';
import {onInterrupt} from './interrupt.ts';
import type {Opened} from './open-project.ts';
import {showProgress} from './progress.ts';

const mostRounds = 3;

/** Runs a command on a rig, and leaves no process behind however it ends. */
export async function withRig(
	{project, settings}: Opened,
	work: (rig: Session) => Promise<ExitCode>,
): Promise<ExitCode> {
	let rig: Session | undefined;
	let interrupted = false;
	const stopListening = onInterrupt(() => {
		interrupted = true;
		if (rig) void rig.close();
		else process.exit(exitCodes.interrupted);
	});
	try {
		rig = await Session.open(project, settings, {
			patient: false,
			warn: (message) => say(message, 'warn'),
			tell: (message) => say(message, 'dim'),
		});
		const code = await work(rig);
		return interrupted ? exitCodes.interrupted : code;
	} catch (error) {
		if (interrupted) return exitCodes.interrupted;
		if (!(error instanceof Unfinished)) throw error;
		say(rig?.engine.halt?.message ?? `${error.message.replace(/\.$/, '')}.`, 'bad');
		return exitCodes.incomplete;
	} finally {
		await rig?.close();
		stopListening();
	}
}

/** The files as they are, unless `--variant` names something else. */
export function chosenVariant(rig: Session, project: Project, {variant}: Flags): ReturnType<Session['keep']> {
	return typeof variant === 'string' ? findVariant(variant, rig.store, project.options) : rig.keep(project.snapshot);
}

/** Shows the plan, asks if it is large, and takes the shots. After a halt or an interrupt it takes none. */
export async function takeShots(rig: Session, jobs: readonly Job[]): Promise<void> {
	if (jobs.length === 0 || rig.engine.halt || rig.closed) return;
	say(describePlan(jobs, rig), 'dim');
	if (isLarge(jobs) && canAsk()) await requireYes(rig.settings.yes, 'Go on?', 'Nothing more was sent.');
	await rig.connection.fleet?.prepare();
	await showProgress(rig, rig.engine.run(jobs));
}

/** Tops each case up to `--shots` in each arm. */
export async function measure(
	rig: Session,
	arms: readonly Arm[],
	cases: readonly Case[],
	goalOf = (_arm: Arm, _item: Case): number => rig.settings.shots,
): Promise<Measurement> {
	const {engine, connection} = rig;
	requireRules(arms, rig.root);
	if (connection.unconfined && !arms.every(({local}) => local))
		say(`Running unconfined: ${connection.unconfined}.`, 'dim');
	// Stored shots are found by the probe. Where none can count, the first shots need not wait for it.
	if (!arms.every((arm) => arm.spec.view === 'fresh')) await Promise.all(arms.map(({ready}) => ready));

	// A round can show that earlier shots had another model or request, and the next one makes up for those.
	for (let round = 0; round < mostRounds; round++) {
		const jobs = planShots(arms, cases, goalOf).filter(({arm, item}) =>
			arm.result(item).shots.every(({outcome}) => outcome !== 'error'),
		);
		await takeShots(rig, jobs);
	}
	await Promise.all(arms.map(({ready}) => ready));

	const all = arms.map((arm) => resultsOf(arm, cases));
	const anyMeasured = all.some(({results}) => results.some(({measured}) => measured > 0));
	for (const failure of unique(arms.flatMap(({probeFailure}) => probeFailure ?? []))) {
		if (anyMeasured && !rig.closed)
			say(`The listing could not be read (${failure}), so these shots are not stored.`, 'warn');
	}
	if (engine.halt) say(engine.halt.message, 'bad');
	const complete = all.every(({arm, results}) =>
		results.every(({item, measured}) => item.skip !== undefined || measured >= goalOf(arm, item)),
	);
	if (cases.every(({skip}) => skip)) say('None of the selected cases can be run, so nothing was measured.', 'warn');
	return {rig, arms: all, complete: complete && anyMeasured};
}
