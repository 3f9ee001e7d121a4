import {caveatsOf, isLocal, isOffline, localLabel} from '../../core/arm.ts';
import {compareBySkill} from '../../stats/compare.ts';
import {byTag, isFailing, summarize} from '../../stats/rates.ts';
import {verdictSpan} from './diff.ts';
import {costText, caveats, marks, percent, seconds} from '../text/figures.ts';
import {hookNotes} from './hooks.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import type {ArmResults} from '../../engine/results.ts';
import {diffsAgainstFirst, type Measurement} from '../../app/measurement.ts';
import {correctCells, correctColumns} from './rates.ts';
import {table} from '../text/table.ts';
import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {changeNotes, noteLines, resultNotes} from '../notes.ts';
import {promptLine} from '../text/case-words.ts';

/** Each arm by what sets it apart from the others. */
export function armNames(arms: readonly ArmResults[]): string[] {
	const parts = arms.map(({arm}) => [arm.variant, agentNameOf(arm.agent), arm.hook, arm.model]);
	const differs = (some: readonly string[][], index: number): boolean =>
		new Set(some.map((part) => part[index])).size > 1;
	// Each agent has its own hooks and default model, which say nothing beside its name.
	const byAgent = [...groupBy(parts, ([, agent = '']) => [agent]).values()];
	const varying = [0, 1, 2, 3].filter((index) => (index < 2 ? [parts] : byAgent).some((some) => differs(some, index)));
	const historyVaries = new Set(arms.map(({arm}) => arm.after)).size > 1;
	return parts.map((part, place) => {
		const isAfter = historyVaries && arms[place]?.arm.after !== undefined;
		if (historyVaries && varying.length === 0) return isAfter ? 'after history' : 'no history';
		return (
			(varying.length > 0 ? varying : [0]).map((index) => part[index]).join(' ') + (isAfter ? ' after history' : '')
		);
	});
}

export function verdictsOf(measurement: Measurement): Line[] {
	const later = diffsAgainstFirst(measurement).map((diffs): Line => {
		const [overall, ...skills] = compareBySkill(diffs);
		const worse = skills
			.filter(({verdict}) => verdict === 'worse' && overall?.verdict !== 'worse')
			.map(({skill}) => (skill === 'none' ? 'the negatives' : skill));
		if (!overall?.shared) return [toned('dim', overall?.added.length ? 'only new cases' : 'not measured')];
		return [verdictSpan(overall.verdict), toned('bad', worse.length > 0 ? `; worse for ${worse.join(', ')}` : '')];
	});
	return [[toned('dim', 'baseline')], ...later];
}

export function armsTable(measurement: Measurement, width: number): Line[] {
	const names = armNames(measurement.arms);
	const verdicts = verdictsOf(measurement);
	const summaries = measurement.arms.map(({results}) => summarize(results));
	const right = (title: string): {title: string; align: 'right'} => ({title, align: 'right'});
	const main = summaries.map((summary, index) => [
		[names[index] ?? ''],
		[percent(summary.activation)],
		...correctCells(summary),
		verdicts[index] ?? [],
	]);
	const more = summaries.map((summary, index) => [
		[names[index] ?? ''],
		...[
			percent(summary.trueNegatives),
			String(summary.falseFires),
			String(summary.invented),
			seconds(summary.meanLatencyMs),
			costText(summary),
		].map((cell) => [cell]),
	]);
	const mainColumns = [{title: 'Setup'}, right('Activation'), ...correctColumns, {title: 'Verdict'}];
	const moreColumns = ['True negatives', 'False fires', 'Invented', 'Latency', 'Cost'].map(right);
	const notes = summaries.flatMap((summary, index) =>
		caveats(summary) ? [[toned('warn', `${names[index]}: ${caveats(summary)}`)]] : [],
	);
	if (width < 130)
		return sections(table(mainColumns, main, width), table([{title: 'Setup'}, ...moreColumns], more, width), notes);
	return sections(
		table(
			[...mainColumns, ...moreColumns],
			main.map((row, index) => [...row, ...(more[index]?.slice(1) ?? [])]),
			width,
		),
		notes,
	);
}

/** What a reader must know before trusting the grid. */
export function gridNotes({arms, complete}: Measurement): string[] {
	const names = armNames(arms);
	const hasOthers = arms.some(({arm}) => isOtherAgent(arm.agent));
	const hooksVary = !hasOthers && new Set(arms.map(({arm}) => arm.hook)).size > 1;
	const offline = caveatsOf(arms.map(({arm}) => arm).filter(isOffline))[0];
	const models = arms.flatMap(({arm, model}, index) =>
		isOffline(arm) || model === arm.model || !names[index]?.includes(arm.model) ? [] : [`${arm.model} is ${model}.`],
	);
	const isUneven = arms.some(({results}) =>
		results.some(({measured}, index) => {
			const first = arms[0]?.results[index]?.measured ?? 0;
			return measured > 0 && first > 0 && measured !== first;
		}),
	);
	const skipsDiffer = new Set(arms.map(({results}) => results.map(({item}) => Number(!item.skip)).join(''))).size > 1;
	return [
		...(skipsDiffer
			? ['Some cases are not run in every setup, so the rates cover different cases. The verdict uses those in both.']
			: []),
		...(offline
			? [
					`This is an ${offline}${hooksVary ? ": it shows whether a hook's text is delivered, not how Claude responds to instructions" : ''}.`,
					...(arms.some(({arm}) => arm.after) ? ['The offline model ignores a history.'] : []),
				]
			: []),
		...(arms.some(({arm}) => isLocal(arm)) ? [`This is a ${localLabel}.`] : []),
		...new Set(models),
		...(hasOthers && arms.some(({arm}) => arm.staging.hooks.length > 0)
			? ["The project's hooks run only in Claude Code."]
			: []),
		...(isUneven && complete
			? [
					'Some setups have more stored shots than others, which can move rates by chance. The verdict uses the same number from each; --fresh takes equal numbers.',
				]
			: []),
		...arms.flatMap((one, index) => hookNotes(one).map((note) => `${names[index]}: ${note}`)),
	];
}

/** What the change did, for each later arm. Arms that differ only in hook or model would repeat it. */
export function armChangeNotes(measurement: Measurement): string[] {
	const [first, ...later] = measurement.arms;
	const diffs = diffsAgainstFirst(measurement);
	return first ? unique(later.flatMap((one, index) => changeNotes(first, one, diffs[index] ?? []))) : [];
}

export function gridText(measurement: Measurement, width: number): Line[] {
	const {arms, threshold} = measurement;
	const names = armNames(arms);
	const [first] = arms;
	// With many arms, numbered columns leave room for the prompt.
	const numbered = names.join('  ').length > width / 2;
	const titles = names.map((name, index) => (numbered ? `#${index + 1}` : name));
	const differing = (first?.results ?? []).flatMap(({item}, index) => {
		const results = arms.flatMap((arm) => arm.results[index] ?? []);
		const states = new Set(results.filter(({rate}) => rate !== null).map((result) => isFailing(result, threshold)));
		return states.size > 1 ? [[promptLine(item), ...results.map((result) => marks(result, 5))]] : [];
	});
	const tags = arms.map(({results}) => byTag(results));
	const tagRows = (tags[0] ?? []).map(([tag], row) => [
		[tag],
		...tags.map((groups): Line => {
			const {rate, passed, measured} = summarize(groups[row]?.[1] ?? []);
			return [percent(rate), toned('dim', ` ${passed}/${measured}`)];
		}),
	]);
	return sections(
		armsTable(measurement, width),
		noteLines([...gridNotes(measurement), ...armChangeNotes(measurement)], width),
		numbered ? wrap([toned('dim', names.map((name, index) => `#${index + 1} ${name}`).join(', '))], width) : [],
		differing.length > 0
			? table([{title: 'Cases whose results differ'}, ...titles.map((title) => ({title}))], differing, width)
			: [[toned('dim', 'No case passes in one setup and fails in another.')]],
		tagRows.length > 0
			? table([{title: 'Tag'}, ...titles.map((title) => ({title, align: 'right' as const}))], tagRows, width)
			: [],
		noteLines(resultNotes(measurement, names), width),
	);
}
