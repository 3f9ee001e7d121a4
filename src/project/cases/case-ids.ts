import {deriveId} from '../../core/case.ts';
import {groupBy} from '../../core/lists.ts';
import {didYouMean, type Problem} from '../../core/problem.ts';
import {clip} from '../../core/text.ts';
import type {CaseFile, Correction, WrittenCase} from './written-case.ts';

/** A case with its file. `writtenId` is the id that it states or that its prompt gives, and `id` is its alone. */
export type Identified = {
	readonly source: CaseFile;
	readonly written: WrittenCase;
	readonly writtenId: string;
	id: string;
	duplicate?: Problem;
};

const plainFolders = /^(?:\.claude|skills|plugins|evals|cases|testing|tests?|case|prompt|)$/;

export function qualifiedId(file: string, id: string): string {
	const parts = file.replace(/\.\w+$/, '').split('/');
	const telling = parts.filter((part) => !plainFolders.test(part));
	return `${telling.slice(-2).join('/') || parts.at(-1) || file}/${id}`;
}

/** An id that several files use gets each file's name in front. One that a file uses twice gets a number after it. */
export function identifyCases(files: readonly CaseFile[]): Identified[] {
	const cases = files.flatMap((source) =>
		source.cases.map((written): Identified => {
			const id = written.id ?? deriveId(written.prompt, written.historyPath?.path ?? written.history?.key);
			return {source, written, writtenId: id, id};
		}),
	);
	const rankOf = ({written}: Identified): number => written.idRank ?? 0;
	const ranked = cases.toSorted((a, b) => rankOf(a) - rankOf(b));
	const byWrittenId = groupBy(ranked, ({writtenId}) => [writtenId]);
	for (const same of byWrittenId.values()) {
		const second = same.find(({source}) => source.file !== same[0]?.source.file);
		for (const item of same)
			if (second && rankOf(item) >= rankOf(second)) item.id = qualifiedId(item.source.file, item.id);
	}
	const taken = new Map<string, {first: Identified; count: number}>();
	for (const item of ranked) {
		const {id: wanted, source, written} = item;
		const clash = taken.get(wanted);
		while (clash && (taken.has(item.id) || byWrittenId.has(item.id))) item.id = `${wanted}-${++clash.count}`;
		taken.set(item.id, {first: item, count: 1});
		if (clash?.first.source.file !== source.file) continue;
		const message = `has the same id or prompt as line ${clash.first.written.line}, so its id is "${item.id}". Change or remove one.`;
		item.duplicate = {id: 'duplicate-case', severity: 'warning', file: source.file, line: written.line, message};
	}
	return cases;
}

// Each suggestion compares the id with those of all cases.
const maxSuggestions = 50;

/**
 * The correction of each case. An id with its file's name in front always works, since which ids get one depends on
 * the files that are read.
 */
export function matchCorrections(
	files: readonly CaseFile[],
	cases: readonly Identified[],
	problems: Problem[],
): Map<Identified, Correction> {
	const matched = new Map<Identified, Correction>();
	const named = files.some((source) => source.named);
	const byId = groupBy(cases, ({id}) => [id]);
	const byQualifiedId = groupBy(cases, ({source, writtenId}) => [qualifiedId(source.file, writtenId)]);
	const byWrittenId = groupBy(cases, ({writtenId}) => [writtenId]);
	let unused = 0;
	for (const correction of files.flatMap(({corrections = []}) => corrections)) {
		const {id, file, line} = correction;
		const [found] = byId.get(id) ?? byQualifiedId.get(id) ?? [];
		if (found) {
			matched.set(found, correction);
			continue;
		}
		const sharing = byWrittenId.get(id)?.map((item) => `"${item.id}"`);
		const hint = !sharing && unused++ < maxSuggestions ? didYouMean(id, [...byId.keys()]) : '';
		const advice = sharing ? ` Several files use it, so write ${sharing.slice(0, 3).join(' or ')}.` : hint;
		const message = `no case${named ? ' given with --cases' : ''} has the id "${clip(id, 200)}".${advice}`;
		// With --cases, it may be for a file that was not read.
		problems.push({id: 'unused-correction', severity: named && !sharing ? 'note' : 'warning', file, line, message});
	}
	return matched;
}
