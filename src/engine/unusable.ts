import type {Arm} from '../core/arm.ts';
import {type Case, concernedSkills, isPositive} from '../core/case.ts';
import type {InstallProblem} from '../core/install.ts';
import {describeProblem, isError} from '../core/problem.ts';
import {hookParts} from '../project/hooks/named-hooks.ts';

/** The error that keeps a real session from using the skill, if there is one. */
export function installErrorOf(problems: readonly InstallProblem[], skill: string): InstallProblem | undefined {
	return problems.find((problem) => isError(problem) && problem.skills?.includes(skill));
}

/** The error by which a real session lacks hooks or settings that this arm has, if there is one. */
export function whatIsLacking(problems: readonly InstallProblem[], {hook}: Arm): InstallProblem | undefined {
	const usesOwnHooks = hookParts(hook).includes('project');
	return problems.find(({lacks}) => lacks === 'settings' || (lacks === 'hooks' && usesOwnHooks));
}

/** Why a case's rate would describe the staged copy, and nothing that a user has. */
export function whyUnusable(problems: readonly InstallProblem[], arm: Arm, item: Case): string | undefined {
	if (problems.length === 0) return undefined;
	const lacking = whatIsLacking(problems, arm);
	if (lacking) return `not as in a real session: ${describeProblem(lacking)}`;

	// A negative still says something while one of the skills that it forbids can fire.
	const concerned = concernedSkills(item);
	const errors = concerned.flatMap((skill) => installErrorOf(problems, skill) ?? []);
	const [first] = isPositive(item) || errors.length === concerned.length ? errors : [];
	return first && `not loaded: ${describeProblem(first)}`;
}
