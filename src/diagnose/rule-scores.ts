import type {Arm} from '../core/arm.ts';
import {isHeld, type Case} from '../core/case.ts';
import type {WiredHook} from '../core/hook-config.ts';
import {UserError} from '../core/problem.ts';
import {rulesOf, type Rules} from '../project/hooks/rules-file.ts';
import {initRulesCommand} from '../rules/rule-set.ts';
import type {Evaluation} from '../rules/score.ts';

export type RuleScore = {readonly item: Case; readonly evaluation: Evaluation; readonly right: boolean};

export const noRulesMessage = `There is no readable skill-rules.json. Draft one from the skills' descriptions with "${initRulesCommand()}".`;

export function noRulesIn(plugin?: string): string {
	return plugin === undefined
		? noRulesMessage
		: `The plugin ${plugin} has no readable skill-rules.json. Draft one from its skills' descriptions with "${initRulesCommand(plugin)}".`;
}

export function usesRules({hooks}: {readonly hooks: readonly WiredHook[]}): boolean {
	return hooks.some(({handler}) => handler.command?.includes('/rules.cjs'));
}

/** Every shot of an arm with the rules hook and no rules would be paid for, and be an error. */
export function requireRules(arms: readonly Arm[], root: string): void {
	for (const {snapshot, staging, hook, variant} of arms.filter((arm) => usesRules(arm.staging))) {
		const plugins = staging.pluginHookCount ? snapshot.plugins.filter(({wirings}) => wirings.some(usesRules)) : [];
		const lacking = plugins.find(({name}) => !rulesOf(snapshot, root, name));
		if (lacking || !rulesOf(snapshot, root))
			throw new UserError(`The hook "${hook}" cannot run in ${variant}. ${noRulesIn(lacking?.name)}`);
	}
}

/** Whether the rules alone suggest what each case wants and nothing that it forbids. It takes no shot. */
export function scoreCases(rules: Rules, cases: readonly Case[]): RuleScore[] {
	return cases
		.filter(({skip}) => !skip)
		.map((item) => {
			const evaluation = rules.score(item.prompt);
			const suggested = evaluation.matches.map(({skill}) => skill);
			const right = isHeld(item, suggested) && !item.forbid.some((name) => suggested.includes(name));
			return {item, evaluation, right};
		});
}
