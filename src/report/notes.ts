// What a rate should be read with. Each note is worded here once, for every report and page.
import {isOtherAgent} from '../core/agent-names.ts';
import {caveatsOf, isLocal, isOffline, localLabel} from '../core/arm.ts';
import {groupBy, tally, unique} from '../core/lists.ts';
import {bareName, nameList} from '../core/names.ts';
import {subagentCalls} from '../core/shot.ts';
import {count, present} from '../core/text.ts';
import {describeListingChanges, listingChangesBetween} from '../diagnose/listing-changes.ts';
import {notShownBySkill, notShownText} from '../diagnose/not-shown.ts';
import {modelNotes, type ModelChoice} from '../diagnose/unchosen-model.ts';
import type {ArmResults, Observed} from '../engine/results.ts';
import {diffsAgainstFirst, type Measurement} from '../session/measurement.ts';
import type {CaseDiff} from '../stats/compare.ts';
import {alsoFiredIn, manySkills, summarize, type CaseResult} from '../stats/rates.ts';
import {findRenames, type Renames} from '../stats/renames.ts';
import {armNames} from './terminal/heading.ts';
import {reachText} from './text/figures.ts';
import {styled, wrap, type Line} from './text/line.ts';

const mostCauses = 6;

/** The notes that apply, of a list in which each may be written as `condition && text`. */
export function noteLines(notes: readonly (string | false | undefined)[], width: number): Line[] {
	return present(...notes).flatMap((note) => wrap([styled('warn', note)], width, '  '));
}

/** The wanted skills whose descriptions the model did not get, by cause. */
function notShownNotes(one: ArmResults): string[] {
	const byCause = groupBy(notShownBySkill(one, one.results).values(), (found) =>
		found.status === 'absent' ? [] : [notShownText(found)],
	);
	const causes = [...byCause].sort(([, a], [, b]) => b.length - a.length);
	const notes = causes.slice(0, mostCauses).map(([cause, all]) => {
		const skills = all.map(({skill}) => skill);
		return `The model did not get the whole description of ${nameList(skills, 4)} (${cause}).`;
	});
	return present(
		...notes,
		causes.length > mostCauses && '"skillwatch check" lists the other skills that were not shown.',
	);
}

export function manySkillsNotes(results: readonly CaseResult[]): string[] {
	const {manyAtOnce, mostAtOnce} = alsoFiredIn(results);
	if (manyAtOnce === 0) return [];
	return [
		`${count(manyAtOnce, 'shot')} called ${mostAtOnce > manySkills ? `many skills at once, up to ${mostAtOnce}` : `${manySkills} skills at once`}. A shot can pass however many it calls, unless its case forbids them.`,
	];
}

export function alsoFiredNotes(results: readonly CaseResult[]): string[] {
	const {shots, bySkill} = alsoFiredIn(results);
	if (shots === 0) return [];
	const counts = [...bySkill].map(([name, times]) => `${name} ×${times}`);
	return [
		`Also fired without being wanted, in ${count(shots, 'shot')}: ${nameList(counts, 5)}.`,
		...manySkillsNotes(results),
	];
}

export function exploredNotes({arm, results}: ArmResults): string[] {
	const summary = summarize(results);
	if (summary.explored === 0) return [];
	const reach = reachText(summary);
	return [
		`${count(summary.explored, 'shot')} used another tool first and ran out of turns${reach ? `, so the rate ${reach}` : ''}.${arm.turns === 1 ? ' --turns 3 counts a later Skill call.' : ''}`,
	];
}

function subagentNotes({results}: ArmResults): string[] {
	const calls = results.flatMap(({shots}) => shots.flatMap(({shot}) => subagentCalls(shot)));
	const places = tally(calls.map(([skill, subagent]) => `${skill} in the subagent ${subagent}`));
	const counts = places.map(([place, shots]) => `${place} (${count(shots, 'shot')})`);
	return counts.length > 0 ? [`Loaded ${nameList(counts, 5)}.`] : [];
}

export function guessedNotes(results: readonly CaseResult[]): string[] {
	const {guessed} = summarize(results);
	const share = `${guessed} of ${count(results.length, 'case')} ${guessed === 1 ? 'has a guessed label' : 'have guessed labels'}`;
	const advice = 'Correct a guessed label in cases/labels.yaml, or leave such cases out with --skip-tag inferred.';
	return guessed > 0 ? [`${share}. ${advice}`] : [];
}

/** A renamed plugin is one entry, however many skills it has. */
export function renamePairs(renames: Renames): [old: string, now: string][] {
	const pairs = [...renames].map(([now, old]): [string, string] => {
		const isPrefix = renames.size > 1 && bareName(old) === bareName(now) && old.includes(':') && now.includes(':');
		return isPrefix ? [old.replace(/:.*/s, ':*'), now.replace(/:.*/s, ':*')] : [old, now];
	});
	return [...new Map(pairs.map((pair) => [pair.join(' '), pair])).values()];
}

export function newCasesText(cases: number): string {
	return `${count(cases, 'case is', 'cases are')} new, and left out of the verdict: the baseline lacks a skill that ${cases === 1 ? 'it names' : 'they name'}, or cannot load it.`;
}

/** What a change did beyond its own words: to the listing, to names, and to which cases can be compared. */
export function changeNotes(before: Observed, after: Observed, diffs: readonly CaseDiff[]): string[] {
	const renamed = renamePairs(findRenames(before.arm.snapshot, after.arm.snapshot)).map((pair) => pair.join(' → '));
	const added = diffs.filter(({change}) => change === 'new').length;
	return present(
		...describeListingChanges(listingChangesBetween(before, after)),
		renamed.length > 0 && `Renamed: ${nameList(renamed)}. A call to the old name counts for the new one.`,
		added > 0 && newCasesText(added),
	);
}

/** About the shots of each arm. A note that does not hold for all of them starts with the names of those that it does. */
export function resultNotes(measurement: Pick<Measurement, 'arms'> & ModelChoice): string[] {
	const {arms} = measurement;
	const names = armNames(arms);
	const own = arms.map((one) => [
		...notShownNotes(one),
		...alsoFiredNotes(one.results),
		...exploredNotes(one),
		...subagentNotes(one),
	]);
	const named = unique(own.flat()).map((note) => {
		const holders = names.filter((_name, index) => own[index]?.includes(note));
		return holders.length === names.length ? note : `${holders.join(', ')}: ${note}`;
	});
	return [...named, ...guessedNotes(arms[0]?.results ?? []), ...modelNotes(arms, measurement)];
}

/** Whether an arm's hooks did what its label suggests. */
export function hookNotes({arm, results}: ArmResults): string[] {
	const shots = results.flatMap((result) => result.shots.map(({shot}) => shot)).filter(({hooks}) => hooks.length > 0);
	const runs = shots.flatMap(({hooks}) => hooks);
	const {hooks, stateless} = arm.staging;
	const counts = tally(shots.flatMap((shot) => unique(shot.hooks.map(({delivery}) => delivery)))).filter(
		([delivery]) => delivery !== 'gate',
	);
	const details = unique(
		runs.flatMap(({delivery, detail}) => (detail && (delivery === 'gate' || delivery === 'ignored') ? [detail] : [])),
	);
	const mayPay =
		!stateless &&
		!isOffline(arm) &&
		hooks.some(({handler}) => handler.type !== 'prompt') &&
		runs.every(({costUsd}) => costUsd === undefined);
	const deliveries = counts.map(([delivery, times]) => `${delivery} in ${times}`).join(', ');
	return present(
		deliveries && `hook text ${deliveries} of ${count(shots.length, 'shot')}.`,
		...details.map((detail) => `${detail}.`),
		mayPay && 'what its hooks spend themselves is not counted.',
	);
}

/** What a reader must know before comparing the arms. */
export function setupNotes({arms, complete, retested}: Measurement): string[] {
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
	const onHooks = hooksVary
		? ": it shows whether a hook's text is delivered, not how Claude responds to instructions"
		: '';
	return present(
		skipsDiffer &&
			'Some cases are not run in every setup, so the rates cover different cases. The verdict uses those in both.',
		offline && `This is an ${offline}${onHooks}.`,
		offline && arms.some(({arm}) => arm.after) && 'The offline model ignores a history.',
		arms.some(({arm}) => isLocal(arm)) && `This is a ${localLabel}.`,
		...new Set(models),
		hasOthers && arms.some(({arm}) => arm.staging.hooks.length > 0) && "The project's hooks run only in Claude Code.",
		isUneven &&
			complete &&
			!retested &&
			'Some setups have more stored shots than others, which can move rates by chance. The verdict uses the same number from each; --fresh takes equal numbers.',
		...arms.flatMap((one, index) => hookNotes(one).map((note) => `${names[index]}: ${note}`)),
	);
}

/** What the change did, for each later arm. Arms that differ only in hook or model would repeat it. */
export function armChangeNotes(measurement: Measurement): string[] {
	const [first, ...later] = measurement.arms;
	const diffs = diffsAgainstFirst(measurement);
	return first ? unique(later.flatMap((one, index) => changeNotes(first, one, diffs[index] ?? []))) : [];
}
