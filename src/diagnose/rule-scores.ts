import type {Case} from '../core/case.ts';
import {UserError} from '../core/problem.ts';
import type {Staging} from '../core/staging.ts';
import type {Arm} from '../core/arm.ts';
import {rulesOf, type Rules} from '../project/hooks/rules-file.ts';
import type {Evaluation} from '../rules/score.ts';

export type RuleScore = {readonly item: Case; readonly evaluation: Evaluation; readonly right: boolean};

export const noRulesMessage =
	'There is no readable skill-rules.json. Write .claude/hooks/skill-rules.json, such as {"skills": {"<name>": {"triggers": {"keywords": ["a word"]}}}, "config": {"minConfidenceScore": 2}}.';

export function usesRules({hooks}: Staging): boolean {
	return hooks.some(({handler}) => handler.command?.includes('/rules.cjs'));
}

/** Every shot of an arm with the rules hook and no rules would be paid for, and be an error. */
export function requireRules(arms: readonly Arm[], root: string): void {
	const lacking = arms.find(({snapshot, staging}) => usesRules(staging) && !rulesOf(snapshot, root));
	if (lacking) throw new UserError(`The hook "${lacking.hook}" cannot run in ${lacking.variant}. ${noRulesMessage}`);
}

/** Whether the rules alone suggest what each case wants and nothing that it forbids. It takes no shot. */
export function scoreCases(rules: Rules, cases: readonly Case[]): RuleScore[] {
	return cases
		.filter(({skip}) => !skip)
		.map((item) => {
			const evaluation = rules.score(item.prompt);
			const has = (name: string): boolean => evaluation.matches.some(({skill}) => skill === name);
			const wanted = item.expect.every(has) && (item.any.length === 0 || item.any.some(has));
			return {item, evaluation, right: wanted && !item.forbid.some(has)};
		});
}
