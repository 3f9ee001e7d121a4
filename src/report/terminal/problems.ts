import {posix} from 'node:path';
import {groupBy, unique} from '../../core/lists.ts';
import {describeProblem, type Problem} from '../../core/problem.ts';
import {problemKinds} from '../../core/problem-kinds.ts';
import {toned, wrap, type Line} from '../text/line.ts';

/** How many problems of each kind are shown in full. */
export type Examples = Readonly<Record<Problem['severity'], number>>;

export const allExamples: Examples = {error: Infinity, warning: Infinity, note: Infinity};

const tones = {error: 'bad', warning: 'warn', note: 'dim'} as const;

/** As many of the names as fit in the room. */
export function someNames(names: readonly string[], room: number): string {
	let used = 0;
	const fitting = names.filter((name, index) => (used += name.length + 2) <= room - 1 || index === 0);
	return `${fitting.join(', ')}${fitting.length < names.length ? ', …' : ''}`;
}

function placeOf({file}: Problem): string {
	return file.endsWith('/SKILL.md') ? posix.basename(posix.dirname(file)) : file;
}

function groupLines(first: Problem, group: readonly Problem[], examples: number, width: number): Line[] {
	const {severity, id} = first;
	// Someone who vets a project must see all of it.
	const most = id === 'needs-trust' ? group.length : examples;
	const [shown, rest] = [group.slice(0, most), group.slice(most)];
	const lead = `and ${rest.length} more: `;
	const more = toned('dim', lead + someNames(unique(rest.map(placeOf)), width - lead.length - 4));
	return [
		...wrap(
			[
				toned(tones[severity], `${severity} `),
				toned('strong', `${problemKinds[id]} (${group.length})`),
				toned('dim', `  [${id}]`),
			],
			width,
			'  ',
		),
		...shown.flatMap((problem) => wrap(['  ', describeProblem(problem)], width, '    ')),
		...(shown.length > 0 && rest.length > 0 ? wrap(['  ', more], width, '    ') : []),
	];
}

/** One group for each kind, in the order of the problems. */
export function problemGroups(problems: readonly Problem[], examples: Examples, width: number): Line[] {
	const groups = groupBy(problems, ({severity, id}) => [`${severity} ${id}`]);
	return [...groups.values()].flatMap((group) =>
		group[0] ? groupLines(group[0], group, examples[group[0].severity], width) : [],
	);
}
