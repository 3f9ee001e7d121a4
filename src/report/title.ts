import {agentNameOf, agentTitles} from '../core/agent-names.ts';
import {caveatsOf, isFree, placeLabel} from '../core/arm.ts';
import {groupBy, unique} from '../core/lists.ts';
import {count} from '../core/text.ts';
import type {ArmResults} from '../engine/results.ts';
import type {Revision} from '../project/git/refs.ts';
import type {Measurement} from '../session/measurement.ts';
import {afterLabel, effortLabel, hookLabel, modelLabel} from './terminal/heading.ts';
import {plainText} from './text/print.ts';
import {present} from './text/words.ts';

const shortCommit = 7;

/** Each arm by what sets it apart from the others. */
export function armNames(arms: readonly ArmResults[]): string[] {
	const parts = arms.map(({arm}) => [
		arm.variant,
		agentNameOf(arm.agent),
		arm.hook,
		arm.model,
		count(arm.turns, 'turn'),
	]);
	const differs = (some: readonly string[][], index: number): boolean =>
		new Set(some.map((part) => part[index])).size > 1;
	// Each agent has its own hooks and default model, which say nothing beside its name.
	const byAgent = [...groupBy(parts, ([, agent = '']) => [agent]).values()];
	const varying = [0, 1, 2, 3, 4].filter((index) =>
		(index < 2 ? [parts] : byAgent).some((some) => differs(some, index)),
	);
	const historyVaries = new Set(arms.map(({arm}) => arm.after)).size > 1;
	return parts.map((part, place) => {
		const isAfter = historyVaries && arms[place]?.arm.after !== undefined;
		if (historyVaries && varying.length === 0) return isAfter ? 'after history' : 'no history';
		return (
			(varying.length > 0 ? varying : [0]).map((index) => part[index]).join(' ') + (isAfter ? ' after history' : '')
		);
	});
}

/** Against a git ref, the arms take the names of their branches: a label such as "v1" tells a reviewer nothing. */
export function withBranchNames(measurement: Measurement): Measurement {
	const {revisions: {baseline, current} = {}, arms} = measurement;
	if (baseline?.name === undefined) return measurement;
	const [old, baselineName] = [arms[0]?.arm.variant, baseline.name];
	const own = current?.name === baselineName ? undefined : current?.name;
	const nameOf = (variant: string): string => (variant === old ? baselineName : (own ?? variant));
	return {...measurement, arms: arms.map((one) => ({...one, arm: {...one.arm, variant: nameOf(one.arm.variant)}}))};
}

function revisionText(variant: string, revision: Revision | undefined): string {
	if (!revision) return variant;
	const {name = variant, commit, mergeBase, edited} = revision;
	const at = `${mergeBase ? 'merge base ' : ''}${commit.slice(0, shortCommit)}`;
	return `${variant} ${name === variant ? '' : `on ${name} `}at ${at}${edited ? ' with uncommitted edits' : ''}`;
}

function modelParts(arms: readonly ArmResults[]): string[] {
	const agents = unique(arms.map(({arm}) => agentTitles[arm.agent]));
	if (agents.length === 1) return [unique(arms.map((one) => plainText(modelLabel(one)))).join(', ')];
	const models = arms.flatMap(({arm, model}) => (isFree(arm) ? [] : [model]));
	return [agents.join(', '), unique([...models, ...caveatsOf(arms.map(({arm}) => arm))]).join(', ')];
}

/** All that the arms' labels do not say: variants with their branches and commits, models, and where it ran. */
export function measurementTitle({arms, revisions}: Measurement): string {
	const each = (pick: (one: ArmResults) => string): string[] => present(...unique(arms.map(pick)));
	const variants = each(({arm}) => arm.variant).map((variant, index, all) =>
		revisionText(variant, index === all.length - 1 ? revisions?.current : revisions?.baseline),
	);
	const parts = [
		variants.join(' → '),
		...modelParts(arms),
		each(effortLabel).join(', '),
		each(({arm}) => hookLabel(arm.hook)).join(', '),
		...unique(arms.flatMap(({arm}) => (arm.after ? [afterLabel(arm.after)] : []))).map((label) =>
			arms.every(({arm}) => arm.after) ? label : `with no history, and ${label}`,
		),
		each(({arm}) => placeLabel(arm.provider.place)).join(', '),
		each(({arm}) => (isFree(arm) ? '' : arm.provider.account)).join(', '),
	];
	return parts.filter(Boolean).join(' · ');
}
