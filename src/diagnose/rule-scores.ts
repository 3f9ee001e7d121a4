import type {Case} from '../core/case.ts';
import type {Staging} from '../core/staging.ts';
import type {Rules} from '../project/rules-file.ts';
import type {Evaluation} from '../rules/score.ts';

export type RuleScore = {readonly item: Case; readonly evaluation: Evaluation; readonly right: boolean};

export function usesRules({hooks}: Staging): boolean {
	return hooks.some(({handler}) => handler.command?.includes('/rules.cjs'));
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
