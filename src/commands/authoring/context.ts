import type {Arm, ArmSpec} from '../../core/arm.ts';
import {concernedSkills, wantedSkills, type Case, bareCase} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {fileTextOf, writtenText, type Skill} from '../../core/snapshot.ts';
import type {ModelCallContext} from '../../engine/consult.ts';
import type {Measurer} from '../../engine/measurer.ts';
import {targetsOf} from '../../engine/plan.ts';
import {onlyPlugins} from '../../engine/plugin-arms.ts';
import {likelySkills, scopeOf} from '../../engine/scope.ts';
import {concerns} from '../../project/cases/select-cases.ts';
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

export function hasWriter({writer}: ModelCallContext): boolean {
	return writer !== 'none';
}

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

export function bodyOf({project, skill}: AuthoringContext): string {
	return readFrontmatter(fileTextOf(project.snapshot, skill)).body;
}

export function isOwn(item: Case, {name}: Skill): boolean {
	return wantedSkills(item).includes(name);
}

/** Of these cases, the skill's own, those that forbid it, and the neighbours' that it is likeliest to take. */
export function casesAround({project, skill}: AuthoringContext, among: readonly Case[]): Case[] {
	const runnable = among.filter(({skip}) => !skip);
	const {reasons} = scopeOf(runnable, project.snapshot, project.snapshot, [{names: [skill.name], confusedWith: []}]);
	const isNear = (item: Case): boolean => (reasons.get(item) ?? 'sample') !== 'sample';
	return runnable.filter((item) => isNear(item) || concerns(item, skill.name) || item.forbid.includes(skill.name));
}
