import type {Arm, ArmSpec} from '../../core/arm.ts';
import {bareCase, concernedSkills, wantedSkills, type Case} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {fileTextOf, writtenText, type Skill} from '../../core/snapshot.ts';
import type {ModelCallContext} from '../../engine/consult.ts';
import type {Measurer} from '../../engine/measurer.ts';
import {targetsOf} from '../../engine/plan.ts';
import {onlyPlugins} from '../../engine/plugin-arms.ts';
import {likelySkills} from '../../engine/scope.ts';
import {applyEdits, type FileEdit} from '../../project/edit/write-description.ts';
import {findDestination, type PlannedWrite} from '../../project/edit/write-file.ts';
import type {Project} from '../../project/project.ts';
import {readFrontmatter} from '../../project/skills/frontmatter.ts';

/** `cases` are those selected, holdouts included. */
export type ProjectContext = ModelCallContext & {
	readonly project: Project;
	readonly cases: readonly Case[];
	readonly choice: Pick<ArmSpec, 'hook' | 'model' | 'plugins'>;
};

/** A skill whose description is being worked on. */
export type AuthoringContext = ProjectContext & {readonly skill: Skill};

/** The arm of the files as they are, once its listing is known. It takes no shot. */
export async function currentArm({measurer, project, choice}: ProjectContext): Promise<Arm> {
	const arm = measurer.arm({poolKey: 'trial 0', ...measurer.saveVariant(project.snapshot), ...choice});
	await probe(measurer, [arm]);
	return arm;
}

/** Where each plugin is measured alone, the work on a skill needs only its plugin and that one's cases. */
export async function inOwnPlugin(context: AuthoringContext): Promise<AuthoringContext> {
	const {measurer, skill, choice, cases} = context;
	const whole = await currentArm(context);
	const own = measurer.results.armFor(whole, {expect: [skill.name], any: [], forbid: []});
	if (own === whole) return context;
	const isIn = (name: string): boolean => own.snapshot.skills.some((one) => one.name === name);
	const concerned = cases.filter((item) => concernedSkills(item).some(isIn));
	return {...context, choice: {...choice, plugins: own.plugins}, cases: concerned};
}

/** The other skills that are loaded with this one, the most similar first. */
export function neighboursOf({project: {snapshot}, choice: {plugins}, skill}: AuthoringContext): Skill[] {
	const loaded = typeof plugins === 'object' ? onlyPlugins(snapshot, plugins, snapshot) : snapshot;
	return unique([...likelySkills(loaded, writtenText(skill)), ...loaded.skills]).filter(
		({name}) => name !== skill.name,
	);
}

export async function probe(measurer: Measurer, arms: readonly Arm[]): Promise<void> {
	await measurer.measure(targetsOf(arms, [bareCase('', '')], 0));
}

export function planEdits(project: Project, edits: readonly FileEdit[], undo = ''): PlannedWrite {
	const destinations = edits.map(({file}) => findDestination(project.options.root, file));
	return {destinations, apply: () => applyEdits(project, edits), undo};
}

export function bodyOf({project, skill}: AuthoringContext): string {
	return readFrontmatter(fileTextOf(project.snapshot, skill)).body;
}

/** The cases that this arm can run, and whose skills it can load. */
export function runnableIn({results}: Measurer, arm: Arm, cases: readonly Case[]): Case[] {
	return cases.filter((item) => !results.skipOf(arm, item) && !results.notLoaded(arm, item));
}

export function isOwn(item: Case, {name}: Skill): boolean {
	return wantedSkills(item).includes(name);
}
