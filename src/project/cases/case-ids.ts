import {groupBy} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';

type CaseId = {readonly id: string; readonly file: string; readonly line?: number};

const plainFolders = /^(?:\.claude|skills|plugins|evals|cases|testing|tests?|case|prompt|)$/;

function labelOf(file: string): string {
	const parts = file.replace(/\.\w+$/, '').split('/');
	return (
		parts
			.filter((part) => !plainFolders.test(part))
			.slice(-2)
			.join('/') ||
		parts.at(-1) ||
		file
	);
}

/** An id that several files use gets each file's name in front. One that a file uses twice gets a number after it. */
export function withDistinctIds<T extends CaseId>(cases: readonly T[], problems: Problem[]): T[] {
	const filesById = new Map(
		[...groupBy(cases, ({id}) => [id])].map(([id, same]) => [id, new Set(same.map(({file}) => file))]),
	);
	const taken = new Map<string, {first: CaseId; count: number}>();
	return cases.map((item) => {
		const wanted = (filesById.get(item.id)?.size ?? 0) > 1 ? `${labelOf(item.file)}/${item.id}` : item.id;
		const clash = taken.get(wanted);
		let id = wanted;
		while (clash && (taken.has(id) || filesById.has(id))) id = `${wanted}-${++clash.count}`;
		if (clash?.first.file === item.file) {
			problems.push({
				severity: 'warning',
				file: item.file,
				line: item.line,
				message: `has the same id or prompt as line ${clash.first.line}, so its id is "${id}". Change or remove one.`,
			});
		}
		taken.set(id, {first: item, count: 1});
		return {...item, id};
	});
}
