import type {DefaultListing} from '../agents/agent.ts';
import {wantedSkills} from '../core/case.ts';
import {describedIn, unescapeShown, type Listing} from '../core/listing.ts';
import type {Problem} from '../core/problem.ts';
import type {Probe} from '../core/runner.ts';
import {fileTextOf, writtenText, type Skill, type Snapshot} from '../core/snapshot.ts';
import {clip, count, oneLine} from '../core/text.ts';
import {installErrorOf} from '../engine/halt.ts';
import type {ArmResults} from '../engine/results.ts';
import {mergeSettings} from '../project/claude-settings.ts';
import {asObject} from '../project/files/json-file.ts';
import {findEntry} from '../project/skills/frontmatter.ts';
import {findRenames} from '../stats/renames.ts';

/** How a skill appears in the listing that the model really gets. */
export type ListingStatus = {
	readonly skill: Skill;
	readonly status: 'full' | 'escaped' | 'altered' | 'cut' | 'name-only' | 'hidden' | 'missing';
	readonly shown: string | null;
	/** The adapter's own explanation. */
	readonly cause?: string;
};

export function listingStatusOf(skill: Skill, listing: Listing): ListingStatus {
	const entry = listing.find(({name}) => name === skill.name);
	if (!entry) return {skill, status: skill.hidden ? 'hidden' : 'missing', shown: null};
	const shown = entry.description;
	if (shown === null || entry.cause)
		return {skill, status: shown === null ? 'name-only' : 'cut', shown, cause: entry.cause};
	const [read, written] = [oneLine(unescapeShown(shown)), unescapeShown(writtenText(skill))];
	// Only Claude Code adds when_to_use, and escapes angle brackets.
	if (read === written || read === unescapeShown(oneLine(skill.description)))
		return {skill, shown, status: /[<>]/.test(writtenText(skill)) && !/[<>]/.test(shown) ? 'escaped' : 'full'};
	if (skill.kind === 'command' && skill.description === '') return {skill, shown, status: 'full'};
	return {skill, shown, status: read.endsWith('…') && written.startsWith(read.slice(0, -8)) ? 'cut' : 'altered'};
}

/** Whether the settings, and not the budget, leave this skill with only its name. */
export function isSetToNameOnly({settings}: Snapshot, name: string): boolean {
	return asObject(mergeSettings(settings.map(({values}) => values)).skillOverrides)?.[name] === 'name-only';
}

/** What is wrong, and the advice. Undefined when the model gets the text as written. */
export function explainStatus({skill, status, shown, cause}: ListingStatus, snapshot: Snapshot): string | undefined {
	if (cause)
		return `${shown === null ? 'only the name is listed' : `the description is cut after ${shown.length} characters`}: ${cause}.`;
	const lost = writtenText(skill).slice(unescapeShown(shown ?? '').length - 1);
	const size = skill.description.length > 100_000 ? 'Its description is very long: shorten it. ' : '';
	const clash = skill.aliases.map((alias) => `If a built-in skill is called "${alias}", change its "name". `).join('');
	return {
		full: undefined,
		escaped: 'angle brackets reach the model as &lt; and &gt;. Reword the description without them.',
		altered: `the model gets other text than is written: "${clip(shown ?? '', 200)}". If that is a built-in skill of the same name, rename yours; otherwise put the description on one line, in double quotes.`,
		cut: `the description is cut after ${shown?.length} characters, and the model never sees "${clip(lost, 120)}". Shorten it, or put what matters first.`,
		'name-only': isSetToNameOnly(snapshot, skill.name)
			? 'only the name is listed, because skillOverrides sets it to "name-only".'
			: 'only the name is listed: the listing is over its budget. Run "skillwatch fit", remove skills, or raise skillListingBudgetFraction.',
		hidden: `it is not listed to the model, because ${skill.hidden}.`,
		missing: `Claude Code does not list it to the model. ${size}${clash}Check the names of its folder and file, and the plugin manifest.`,
	}[status];
}

const kinds: Readonly<Record<ListingStatus['status'], Pick<Problem, 'id' | 'severity'>>> = {
	full: {id: 'skill-hidden', severity: 'note'},
	escaped: {id: 'angle-brackets', severity: 'warning'},
	altered: {id: 'description-altered', severity: 'warning'},
	cut: {id: 'description-cut', severity: 'warning'},
	'name-only': {id: 'name-only', severity: 'warning'},
	hidden: {id: 'skill-hidden', severity: 'note'},
	missing: {id: 'skill-not-listed', severity: 'error'},
};

/** `known` are the problems found in reading the files, which explain an altered text better than its symptom does. */
export function listingProblems(snapshot: Snapshot, listing: Listing, known: readonly Problem[]): Problem[] {
	const explained = new Set(known.filter(({severity}) => severity !== 'note').map(({file}) => file));
	return snapshot.skills.flatMap((skill) => {
		const entryStatus = listingStatusOf(skill, listing);
		const message = explainStatus(entryStatus, snapshot);
		if (message === undefined || (entryStatus.status === 'altered' && explained.has(skill.file))) return [];
		const text = fileTextOf(snapshot, skill);
		return [{...kinds[entryStatus.status], file: skill.file, line: findEntry(text, 'description')?.line, message}];
	});
}

/** The listing's budget depends on the model, so the measured one may get descriptions that the user's own does not. */
export function modelListingProblems({skills}: Snapshot, probe: Probe, usual: DefaultListing): Problem[] {
	const here = new Set(describedIn(probe.listing));
	const names = skills.map(({name}) => name);
	const problem = (only: string[], gets?: string, not?: string): Problem[] => {
		const some = `${only.slice(0, 3).join(', ')}${only.length > 3 ? ', …' : ''}`;
		const message = `${gets} gets ${count(only.length, 'description')} that ${not} does not (${some}). Your own sessions use ${usual.model}: add --model default to measure that.`;
		return only.length > 0 ? [{id: 'model-listing', severity: 'warning', file: '.', skills: only, message}] : [];
	};
	const onlyHere = names.filter((name) => here.has(name) && !usual.described.includes(name));
	const onlyUsual = names.filter((name) => !here.has(name) && usual.described.includes(name));
	return [...problem(onlyHere, probe.model, usual.model), ...problem(onlyUsual, usual.model, probe.model)];
}

function canUse({probe, installProblems}: ArmResults, skill: string): boolean {
	return (probe?.listing.some(({name}) => name === skill) ?? false) && !installErrorOf(installProblems, skill);
}

/** The skills with cases that a model can call in the earlier arm and not in the later one. No shot is needed to tell. */
export function noLongerListed(before: ArmResults, after: ArmResults): string[] {
	if (!after.probe) return [];
	const oldNames = findRenames(before.arm.snapshot, after.arm.snapshot);
	const wanted = new Set(after.results.flatMap(({item}) => (item.skip ? [] : wantedSkills(item))));
	return [...wanted].filter((skill) => canUse(before, oldNames.get(skill) ?? skill) && !canUse(after, skill));
}
