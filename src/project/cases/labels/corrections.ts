import {groupBy} from '../../../core/lists.ts';
import {didYouMean, type Problem} from '../../../core/problem.ts';
import {clip} from '../../../core/text.ts';
import type {Parsed} from '../../files/disk.ts';
import {parseTree, readText} from '../case-file.ts';
import {qualifiedId} from '../case-ids.ts';
import {labelOf} from '../read-case.ts';
import {fieldsOf, meaningOf, squash, truthOf} from '../spellings.ts';
import {itemsOf, orReport, ParseError, textOf, withReport, type Tree} from '../tree.ts';
import type {CaseFile, Correction} from '../written-case.ts';

export const correctionFiles = ['cases/labels.yaml', 'cases/labels.yml'];

/** The key that a file may put all its entries under. */
export const wrapperKey = /^(?:labels|cases)$/i;

const knownKeys = ['expect', 'any', 'forbid', 'skip'];
const example = 'Write "<case id>: <skill>", "<case id>: none" or "<case id>: {skip: <reason>}".';

type Entry = {readonly id: string | undefined; readonly value: Tree; readonly line: number};

function holdsPrompts(tree: Tree, depth = 0): boolean {
	if (tree.kind === 'list') return tree.items.some((item) => holdsPrompts(item, depth + 1));
	if (tree.kind !== 'map') return false;
	const {get, hasAny} = fieldsOf(tree);
	const hasPromptList =
		depth === 0 &&
		[get('shouldTrigger'), get('shouldNotTrigger'), get('nearMisses')].some((list) => list?.kind === 'list');
	// At the top, "text: pdf" corrects the case whose id is "text".
	const isCase = hasAny(['prompt']) && (depth > 0 || hasAny(['expect', 'any', 'forbid', 'shouldTrigger']));
	return isCase || hasPromptList || tree.entries.some(([, value]) => holdsPrompts(value, depth + 1));
}

function entriesOf(tree: Tree): Entry[] {
	if (tree.kind === 'null') return [];
	if (tree.kind === 'text') return [{id: undefined, value: tree, line: tree.line}];
	if (tree.kind === 'list') {
		return tree.items.flatMap((item) => {
			const isRecord = item.kind === 'map' && item.entries.some(([key]) => meaningOf(key) || key === 'skip');
			return isRecord ? [{id: textOf(fieldsOf(item).get('id')), value: item, line: item.line}] : entriesOf(item);
		});
	}
	const [key, inner] = tree.entries[0] ?? [];
	const isWrapped = tree.entries.length === 1 && wrapperKey.test(key ?? '') && inner?.kind !== 'text';
	return isWrapped && inner
		? entriesOf(inner)
		: tree.entries.map(([id, value]) => ({id: id.trim(), value, line: value.line}));
}

function readCorrection({id, value, line}: Entry): Correction {
	if (!id) throw new ParseError(line, `the entry has no case id. ${example}`);
	const tree: Tree = value.kind === 'map' ? value : {kind: 'map', line, entries: [['expect', value]]};
	const fields = fieldsOf(tree);
	const unknown = fields.unknown.find(([key]) => squash(key) !== 'skip' && !key.startsWith('_'));
	if (unknown)
		throw new ParseError(unknown[1].line, `Unknown key "${unknown[0]}".${didYouMean(unknown[0], knownKeys)}`);
	if (fields.repeated)
		throw new ParseError(fields.repeated[1].line, `Duplicate key "${fields.repeated[0]}". Remove one.`);

	const written = textOf(fields.unknown.find(([key]) => squash(key) === 'skip')?.[1]);
	const reason = written === undefined || truthOf(written) !== undefined ? textOf(fields.get('remark')) : written;
	const isSkipped = written !== undefined && truthOf(written) !== false;
	const label = labelOf(fields, line, {});
	const isEmptyList = fields.get('expect')?.kind === 'list' && itemsOf(fields.get('expect')).length === 0;
	const names = label.expect.length + label.any.length + label.forbid.length;
	const none = label.none || (isEmptyList && names === 0);
	const hasLabel = none || names > 0 || label.own === 'yes' || label.own === 'no';
	if (!hasLabel && written === undefined) throw new ParseError(line, `"${clip(id, 200)}" has no label. ${example}`);
	return {id, line, label: hasLabel ? {...label, none} : undefined, skip: isSkipped ? (reason ?? '') : undefined};
}

/** The corrections in cases/labels.yaml, or undefined if that file is an ordinary list of cases. */
export function parseCorrections(content: Buffer, file: string): Parsed<readonly Correction[] | undefined> {
	return withReport(file, (report) => {
		const tree = orReport(report, 'invalid-correction', () => parseTree(readText(content), file));
		if (tree && holdsPrompts(tree)) return undefined;
		const corrections = (tree ? entriesOf(tree) : []).flatMap(
			(entry) => orReport(report, 'invalid-correction', () => readCorrection(entry)) ?? [],
		);
		for (const [first, second] of groupBy(corrections, ({id}) => [id]).values()) {
			if (!first || !second) continue;
			const message = `"${clip(first.id, 200)}" is also corrected on line ${first.line}. Remove one of the two.`;
			report('invalid-correction', 'error', second.line, message);
		}
		return corrections;
	});
}

type Identified = {readonly id: string; readonly writtenId: string; readonly file: string};

export type PlacedCorrection = Correction & {readonly file: string};

// Each suggestion compares the id with those of all cases.
const maxSuggestions = 50;

/**
 * The correction of each case, by its id. An id with its file's name in front always works, since which ids get one
 * depends on the files that are read.
 */
export function matchCorrections(
	files: readonly CaseFile[],
	cases: readonly Identified[],
	problems: Problem[],
): Map<string, PlacedCorrection> {
	const all = files.flatMap(({file, named, corrections = []}) => corrections.map((one) => ({...one, file, named})));
	const matched = new Map<string, PlacedCorrection>();
	if (all.length === 0) return matched;
	const ids = cases.map(({id}) => id);
	const byId = groupBy(cases, ({id}) => [id]);
	const byQualifiedId = groupBy(cases, ({file, writtenId}) => [qualifiedId(file, writtenId)]);
	const byWrittenId = groupBy(cases, ({writtenId}) => [writtenId]);
	let unused = 0;
	for (const {named, ...correction} of all) {
		const {id, file, line} = correction;
		const [found] = byId.get(id) ?? byQualifiedId.get(id) ?? [];
		if (found) {
			matched.set(found.id, correction);
			continue;
		}
		const sharing = byWrittenId.get(id)?.map((item) => `"${item.id}"`);
		const hint = !sharing && unused++ < maxSuggestions ? didYouMean(id, ids) : '';
		const advice = sharing ? ` Several files use it, so write ${sharing.slice(0, 3).join(' or ')}.` : hint;
		const message = `no case${named ? ' given with --cases' : ''} has the id "${clip(id, 200)}".${advice}`;
		// With --cases, it may be for a file that was not read.
		problems.push({id: 'unused-correction', severity: named && !sharing ? 'note' : 'warning', file, line, message});
	}
	return matched;
}
