import {diffWords, structuredPatch} from 'diff';
import {toHookGroups} from '../../core/hook-config.ts';
import {bareName} from '../../core/names.ts';
import {allHookConfigs, writtenText, type Skill, type Snapshot, type SnapshotFile} from '../../core/snapshot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {changedFiles, changedSkills, type FileChange} from '../../project/changes.ts';
import {findRenames} from '../../stats/renames.ts';
import {renamePairs} from '../notes.ts';
import {cut, styled, wrap, type Line} from '../text/line.ts';

/** The logical places that moved: those of skills first, then those of their plugins. */
function movedPlaces(before: Snapshot, after: Snapshot): (readonly [old: string, now: string])[] {
	const renames = findRenames(before, after);
	const pairs = after.skills.flatMap((now) => {
		const old = before.skills.find(({name}) => name === renames.get(now.name));
		return old ? [{old, now}] : [];
	});
	const own = ({staged}: Skill): string => staged.replace(/SKILL\.md$/, '');
	const plugin = ({staged}: Skill): string => /^plugins\/[^/]+\//.exec(staged)?.[0] ?? '';
	return [own, plugin]
		.flatMap((placeOf) => pairs.map(({old, now}) => [placeOf(old), placeOf(now)] as const))
		.filter(([old, now]) => old !== '' && now !== '');
}

/** As `changedFiles`, where a file that moved with its skill or plugin is one change, or none if its content is the same. */
function changedFilesWithMoves(before: Snapshot, after: Snapshot): FileChange[] {
	const places = movedPlaces(before, after);
	const kept = new Set(after.files.map(({path}) => path));
	const gone = new Map(before.files.filter(({path}) => !kept.has(path)).map((file) => [file.path, file]));
	const sourceOf = ({path}: SnapshotFile): SnapshotFile | undefined => {
		const [old, now] = places.find(([, place]) => path.startsWith(place)) ?? [];
		return now === undefined ? undefined : gone.get(`${old}${path.slice(now.length)}`);
	};
	const paired = changedFiles(before, after).map((change) =>
		change.after && !change.before ? {...change, before: sourceOf(change.after)} : change,
	);
	const moved = new Set(paired.flatMap((change) => (change.after ? [change.before] : [])));
	return paired.filter(({before: old, after: now}) =>
		now ? old?.hash !== now.hash || old.executable !== now.executable : !moved.has(old),
	);
}

type Word = {readonly text: string; readonly mark: '' | '+' | '-'};

/** A change between two variants, ready to be drawn in any medium. */
export type Change =
	| {readonly kind: 'words'; readonly title: string; readonly parts: readonly Word[]}
	| {readonly kind: 'lines'; readonly title: string; readonly rows: readonly string[]};

const longestPatch = 200;
// With more insertions and removals than this, the two whole texts are easier to read.
const mostEdits = 6;
const diffLimit = {timeout: 200};

function replaced(before: string, after: string): Word[] {
	return [
		{text: before, mark: '-'},
		{text: ' ', mark: ''},
		{text: after, mark: '+'},
	];
}

export function wordChange(title: string, before: string, after: string): Change {
	const parts = diffWords(before, after, diffLimit)?.map(({value, added, removed}): Word => ({
		text: value,
		mark: added ? '+' : removed ? '-' : '',
	}));
	const isRewritten = ['+', '-'].every((kind) => (parts ?? []).filter(({mark}) => mark === kind).length > mostEdits);
	return {kind: 'words', title, parts: parts && !isRewritten ? parts : replaced(before, after)};
}

export function lineChange(title: string, before: string, after: string): Change {
	const isBinary = before.includes('\0') || after.includes('\0');
	const patch = isBinary ? undefined : structuredPatch('', '', before, after, '', '', {context: 1, ...diffLimit});
	const rows = patch?.hunks.flatMap(({lines}, index) => [
		...(index > 0 ? [' …'] : []),
		...lines.filter((row) => !row.startsWith('\\')),
	]) ?? [' (too different to show)'];
	if (rows.length > longestPatch)
		rows.splice(longestPatch, Infinity, ` … and ${rows.length - longestPatch} more lines`);
	return {kind: 'lines', title, rows: rows.length === 0 ? [' (its executable bit or link changed)'] : rows};
}

function settingsText(snapshot: Snapshot, withMode: boolean): string {
	const hooks = toHookGroups(allHookConfigs(snapshot).flatMap((wiring) => wiring.hooks));
	const settings = [...snapshot.settings, ...((withMode && snapshot.context?.modes) || [])];
	return `${JSON.stringify({...Object.fromEntries(settings.flatMap(({values}) => Object.entries(values))), hooks}, null, 1)}\n`;
}

function renameChanges(before: Snapshot, after: Snapshot): Change[] {
	const pairs = renamePairs(findRenames(before, after));
	const parts = pairs.flatMap(([old, now]): Word[] => [{text: ', ', mark: ''}, ...replaced(old, now)]).slice(1);
	return parts.length > 0 ? [{kind: 'words', title: 'renamed', parts}] : [];
}

function descriptionChanges(before: Snapshot, after: Snapshot): {staged?: string; change: Change}[] {
	const renames = findRenames(before, after);
	const oldNames = new Set(renames.values());
	return changedSkills(before, after).flatMap((name) => {
		const old = before.skills.find((skill) => skill.name === (renames.get(name) ?? name));
		const now = after.skills.find((skill) => skill.name === name);
		const [oldText, newText] = [old ? writtenText(old) : '', now ? writtenText(now) : ''];
		const title = `${name}${old ? '' : ' (new)'}${now ? '' : ' (removed)'}`;
		if (oldText === newText || oldNames.has(name)) return [];
		return [{staged: (now ?? old)?.staged, change: wordChange(title, oldText, newText)}];
	});
}

const known = new WeakMap<Snapshot, {readonly before: string; readonly changes: Change[]}>();

/** Descriptions word by word, then every other file and the config line by line. */
export function changesBetween(before: Snapshot, after: Snapshot): Change[] {
	const cached = known.get(after);
	if (cached?.before === before.id) return cached.changes;
	const described = descriptionChanges(before, after);
	const files = changedFilesWithMoves(before, after)
		.filter((file) => !described.some(({staged}) => staged === (file.after ?? file.before)?.path))
		.map((file): Change =>
			file.before?.private || file.after?.private
				? {kind: 'lines', title: file.origin, rows: [' (a private file: its content is not shown)']}
				: lineChange(file.origin, file.before?.content.toString() ?? '', file.after?.content.toString() ?? ''),
		);
	const withMode = Boolean(before.context && after.context);
	const [oldSettings, newSettings] = [settingsText(before, withMode), settingsText(after, withMode)];
	const changes = [
		...described.map(({change}) => change),
		...renameChanges(before, after),
		...(oldSettings === newSettings ? [] : [lineChange('hooks and settings', oldSettings, newSettings)]),
		...files,
	];
	known.set(after, {before: before.id, changes});
	return changes;
}

/** `context` keeps only that many unchanged characters on each side of an edit, for a small pane. */
export function changeLines(change: Change, width: number, context = Number.POSITIVE_INFINITY): Line[] {
	if (change.kind === 'lines') {
		// An edit may lie at the far end of its line.
		const draw = (row: string): Line[] =>
			/^[+-]/.test(row)
				? wrap([styled(row.startsWith('+') ? 'good' : 'bad', clip(row, 600))], width, '  ')
				: [cut([styled('dim', row)], width)];
		return change.rows
			.filter((row) => !Number.isFinite(context) || /^[+-]/.test(row) || change.rows.length === 1)
			.flatMap(draw);
	}
	const spans = change.parts.flatMap(({text, mark}, index): Line => {
		const words = text.trim();
		const [lead, trail] = [text.slice(0, text.length - text.trimStart().length), text.slice(text.trimEnd().length)];
		if (mark === '+' && words) return [lead, styled('good', `{+${words}+}`), trail];
		if (mark === '-' && words) return [lead, styled('bad', `[-${words}-]`), trail];
		if (mark !== '' || text.length <= 2 * context) return [text];
		const start = index === 0 ? '' : text.slice(0, context).replace(/(?<!\S)\S*$/, '');
		const end = index === change.parts.length - 1 ? '' : text.slice(-context).replace(/^\S*/, '');
		return [`${start}…${end}`];
	});
	return wrap(spans, width);
}

function editedWords(change: Change): Line {
	const parts =
		change.kind === 'words' ? change.parts : change.rows.map((row) => ({mark: row.charAt(0), text: row.slice(1)}));
	// A short word that both texts have would otherwise be missing from the middle of a phrase.
	const isInside = (mark: string, index: number): boolean =>
		change.kind === 'words' &&
		parts[index]?.mark === '' &&
		[parts.slice(0, index), parts.slice(index)].every((side) => side.some((part) => part.mark === mark));
	const marked = (wanted: string): string => {
		const texts = parts.flatMap(({mark, text}, index) => {
			if (isInside(wanted, index)) return text.length > 24 ? ' … ' : text;
			return mark === wanted ? text : [];
		});
		return oneLine(texts.join(change.kind === 'words' ? '' : ' '));
	};
	const [added, removed] = [marked('+'), marked('-')];
	return [styled('good', added && ` {+${added}+}`), styled('bad', removed && ` [-${removed}-]`)];
}

/** One line, to be cut to the room: the first skill or file that changed, then its added and its removed words. */
export function changeSummary(before: Snapshot, after: Snapshot): Line {
	const [first, ...others] = changesBetween(before, after);
	if (!first) return [];
	const title = first.kind === 'words' ? bareName(first.title) : first.title;
	return [title, others.length > 0 ? ` (and ${others.length} more)` : '', ...editedWords(first)];
}
