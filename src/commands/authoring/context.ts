import type {Arm, ArmSpec} from '../../core/arm.ts';
import {wantedSkills, type Case} from '../../core/case.ts';
import {fileTextOf, type Skill} from '../../core/snapshot.ts';
import type {ModelCallContext} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {targetsOf} from '../../engine/plan.ts';
import {scopeOf} from '../../engine/scope.ts';
import {concerns} from '../../project/cases/select-cases.ts';
import {scratchOf} from '../../project/edit/write-description.ts';
import type {Project} from '../../project/project.ts';
import {readFrontmatter} from '../../project/skills/frontmatter.ts';
import {diffCases, type CaseDiff} from '../../stats/compare.ts';
import {unfinished} from './settle.ts';

/** A skill whose description is being worked on. `cases` are those selected, holdouts included. */
export type AuthoringContext = ModelCallContext & {
	readonly project: Project;
	readonly skill: Skill;
	readonly cases: readonly Case[];
	readonly choice: Pick<ArmSpec, 'hook' | 'model'>;
};

export function bodyOf({project, skill}: AuthoringContext): string {
	return readFrontmatter(fileTextOf(project.snapshot, skill)).body;
}

export function isOwn(item: Case, {name}: Skill): boolean {
	return wantedSkills(item).includes(name);
}

/** Of these cases, the skill's own, those that forbid it, and the neighbours' that it is likeliest to take. */
export function casesAround(
	{project, skill}: AuthoringContext,
	among: readonly Case[],
	wordings: readonly string[] = [],
): Case[] {
	const runnable = among.filter(({skip}) => !skip);
	const {snapshot} = scratchOf(project, skill, [skill.description, ...wordings, '.'].join(' '));
	const {reasons} = scopeOf(runnable, project.snapshot, snapshot);
	const isNear = (item: Case): boolean => (reasons.get(item) ?? 'sample') !== 'sample';
	return runnable.filter((item) => isNear(item) || concerns(item, skill.name) || item.forbid.includes(skill.name));
}

/** Brings the cases up to `shots` in each arm. A conclusion from a part of them might be wrong, so any gap is an error. */
export async function measureAll(
	context: ModelCallContext,
	arms: readonly Arm[],
	cases: readonly Case[],
	shots: number,
	{forVerdict = false, later = []}: {forVerdict?: boolean; later?: readonly LaterStep[]} = {},
): Promise<void> {
	const {complete} = await context.measurer.measure(targetsOf(arms, cases, shots, forVerdict), {later: () => later});
	if (!complete) throw unfinished(context, arms, cases);
}

export function diffArms({measurer}: ModelCallContext, before: Arm, after: Arm, cases: readonly Case[]): CaseDiff[] {
	const {results, settings} = measurer;
	return diffCases(results.ofArm(before, cases).results, results.ofArm(after, cases).results, settings);
}
