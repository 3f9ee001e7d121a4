import {hasAuthored, isAuthoring} from '../../watch/authoring.ts';
import type {Preview} from '../../watch/review/state.ts';
import {isNarrowed} from '../../watch/selection.ts';
import type {WatchView} from '../../watch/selectors.ts';
import type {Focus, PageName, PaneName} from './focus.ts';
import {keyOf, type Command} from './keys.ts';

export type Hint = readonly [key: string, word: string];

type Offered = readonly [command: Command, word: string];

/** The most useful first, since a narrow screen leaves out the last. */
const byPlace: Readonly<Partial<Record<PageName | PaneName, readonly Offered[]>>> = {
	skills: [
		['why', 'why'],
		['run', 'run'],
		['edit', 'edit'],
		['try', 'try'],
		['search', 'search'],
		['nextPane', 'cases'],
		['confusion', 'confusion'],
		['sort', 'sort'],
	],
	cases: [
		['why', 'why'],
		['run', 'run'],
		['select', 'select'],
		['failing', 'failing'],
		['search', 'search'],
		['editCase', 'edit case'],
	],
	stream: [
		['why', 'why'],
		['pause', 'pause'],
		['nextPane', 'skills'],
	],
	triage: [
		['nextCase', 'next'],
		['previousCase', 'previous'],
		['run', 'run'],
		['edit', 'edit'],
		['editHere', 'try a wording'],
		['deepen', '3 turns'],
	],
	diff: [
		['more', 'more shots'],
		['pin', 'pin baseline'],
		['pickBaseline', 'pick baseline'],
		['previousVariant', 'older'],
		['nextVariant', 'newer'],
	],
	timeline: [
		['why', 'diff'],
		['write', 'restore'],
		['pin', 'pin baseline'],
		['name', 'name'],
	],
	breakdown: [['why', 'open the cases']],
	listing: [['edit', 'edit']],
	tried: [
		['keep', 'keep as a case'],
		['try', 'try another'],
	],
	grid: [
		['compareHooks', 'compare hooks'],
		['compareModels', 'compare models'],
		['pickHook', 'use a hook'],
	],
	review: [
		['confirmLabel', 'yes'],
		['negative', 'no skill'],
		['keep', 'other'],
		['drop', 'drop'],
		['undo', 'undo'],
		['why', 'more'],
		['run', 'run kept'],
		['history', 'with history'],
	],
	answers: [['answers', 'grade again']],
	help: [
		['down', 'down'],
		['up', 'up'],
		['quit', 'quit'],
	],
};

/** A few keys for the pane or page in focus, and before them those that the moment calls for. */
export function hintsFor(view: WatchView, {page, pane, skillSearch}: Focus): Hint[] {
	if (page === 'review' && (!view.review?.items?.length || view.review.preview)) return [[keyOf('back'), 'back']];
	const isMain = page === 'main';
	const now: (Offered | false)[] = [
		!isMain && ['back', 'back'],
		isMain && (isNarrowed(view) || skillSearch !== '') && ['back', 'clear'],
		(view.queue.total > 0 || isAuthoring(view)) && ['cancel', 'cancel'],
		isMain && view.cases.length === 0 && ['draft', 'draft cases'],
		isMain && view.cases.length === 0 && ['review', 'import prompts'],
		page === 'authoring' && hasAuthored(view) && ['write', 'write'],
		isMain && pane === 'skills' && view.comparing && !view.running && ['diff', 'diff'],
	];
	return [...now.filter((offered) => offered !== false), ...(byPlace[isMain ? pane : page] ?? [])].map(
		([command, word]) => [keyOf(command), word],
	);
}

/** The keys that change a case while its preview waits for an answer. */
export function previewHints({item, withHistory, isTracked}: Preview, {isExpanded}: Focus): Hint[] {
	const history: Hint = [keyOf('history'), withHistory ? 'no history' : 'add history'];
	return [
		...(item.candidate.earlierPrompts > 0 ? [history] : []),
		[keyOf('tracked'), isTracked ? 'keep out of git' : 'save for git'],
		[keyOf('why'), isExpanded ? 'less' : 'all text'],
		['j k', 'scroll'],
	];
}
