// The keys that the footer offers.
import {authoredRows, isAuthoring, proposalsOf, suggestedOf} from '../../watch/authoring.ts';
import type {Preview} from '../../watch/review/read.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {isNarrowed} from '../../watch/state.ts';
import * as edit from '../actions/edit.ts';
import type {Focus, PageName} from './focus.ts';
import {bindingOf, shownKey, type Command} from './keys.ts';

/** The keys in the footer. The most useful come first, since a narrow screen leaves out the last. */
const offeredIn: Readonly<Partial<Record<PageName, readonly Command[]>>> = {
	main: ['why', 'fix', 'run', 'edit', 'try', 'search', 'confusion'],
	triage: ['fix', 'nextCase', 'run', 'edit', 'label'],
	diff: ['run', 'repeat', 'timeline'],
	timeline: ['why', 'write', 'pin', 'pickBaseline', 'name'],
	breakdown: ['why'],
	listing: ['search', 'edit'],
	tried: ['why', 'fix', 'keep', 'try'],
	grid: ['setup'],
	review: ['asHinted', 'asNegative', 'asPicked', 'drop', 'undo', 'more', 'runKept', 'history'],
	answers: ['answers'],
	help: ['down', 'quit'],
};

export type Hint = readonly [key: string, word: string];

/** The keys of the page of a fix, a fit or a draft, once it has a result. */
function authoringCommands(view: WatchView): Command[] {
	if (isAuthoring(view)) return ['cancel'];
	if (authoredRows(view) === 0) return [];
	if (suggestedOf(view)) return ['write', 'editHere', 'repeat'];
	return proposalsOf(view).length > 0 ? ['write', 'select', 'editHere'] : ['write', 'select'];
}

/** A few keys for the page in focus, and before them those that the moment calls for. */
export function hintsFor(view: WatchView, focus: Focus): Hint[] {
	const {page: name, skillSearch} = focus;
	if (name === 'review' && (!view.review?.items?.length || view.review.preview)) return [[shownKey('back'), 'back']];
	const isMain = name === 'main';
	const fits = edit.needsFit(view, focus);
	const now: (Command | false)[] = [
		(!isMain || isNarrowed(view) || skillSearch !== '') && 'back',
		isMain && view.shown.snapshot.id !== view.live.snapshot.id && 'write',
		isMain && view.comparing && 'diff',
		name === 'listing' && fits && 'fix',
		...(name === 'authoring' ? authoringCommands(view) : []),
	];
	const usual = (offeredIn[name] ?? []).filter((command) => !(command === 'why' && focus.isExpanded));
	return [...now.filter((command) => command !== false), ...usual].map((command) => {
		const {word = command, wordIn} = bindingOf(command);
		return [shownKey(command), command === 'fix' && fits ? 'fit' : (wordIn?.[name] ?? word)];
	});
}

/** The keys that change a case while its preview waits for an answer. */
export function previewHints({item, withHistory, isTracked}: Preview, {isExpanded}: Focus): Hint[] {
	const history: Hint = [shownKey('history'), withHistory ? 'no history' : 'add history'];
	return [
		...(item.candidate.earlierPrompts > 0 ? [history] : []),
		[shownKey('tracked'), isTracked ? 'keep out of git' : 'save for git'],
		[shownKey('why'), isExpanded ? 'less' : 'all text'],
		['j k', 'scroll'],
	];
}
