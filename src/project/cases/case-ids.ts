import {groupBy} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';

type CaseId = {readonly id: string; readonly file: string; readonly line?: number; readonly idRank?: number};

const plainFolders = /^(?:\.claude|skills|plugins|evals|cases|testing|tests?|case|prompt|)$/;

function labelOf(file: string): string {
	const parts = file.replace(/\.\w+$/, '').split('/');
	const telling = parts.filter((part) => !plainFolders.test(part));
	return telling.slice(-2).join('/') || parts.at(-1) || file;
}

export function qualifiedId(file: string, id: string): string {
	return `${labelOf(file)}/${id}`;
}

function countFiles(cases: readonly CaseId[]): Map<string, number> {
	return new Map(
		[...groupBy(cases, ({id}) => [id])].map(([id, same]) => [id, new Set(same.map(({file}) => file)).size]),
	);
}

/** An id that several files use gets each file's name in front. One that a file uses twice gets a number after it. */
export function withDistinctIds<T extends CaseId>(cases: readonly T[]): (T & {readonly duplicate?: Problem})[] {
	const upTo = [0, 1, 2].map((most) => countFiles(cases.filter(({idRank = 0}) => idRank <= most)));
	const taken = new Map<string, {first: CaseId; count: number}>();
	const identify = (item: T): T & {readonly duplicate?: Problem} => {
		const {file, line} = item;
		const wanted = (upTo[item.idRank ?? 0]?.get(item.id) ?? 0) > 1 ? qualifiedId(file, item.id) : item.id;
		const clash = taken.get(wanted);
		let id = wanted;
		while (clash && (taken.has(id) || upTo.at(-1)?.has(id))) id = `${wanted}-${++clash.count}`;
		taken.set(id, {first: item, count: 1});
		if (clash?.first.file !== file) return {...item, id};
		const message = `has the same id or prompt as line ${clash.first.line}, so its id is "${id}". Change or remove one.`;
		return {...item, id, duplicate: {id: 'duplicate-case', severity: 'warning', file, line, message}};
	};
	const ranked = cases.toSorted((a, b) => (a.idRank ?? 0) - (b.idRank ?? 0));
	const identified = new Map(ranked.map((item) => [item, identify(item)]));
	return cases.map((item) => identified.get(item) ?? item);
}
