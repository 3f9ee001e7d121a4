import {posix} from 'node:path';
import {unique} from '../../core/lists.ts';

const slackSeconds = 60;

/** A path as the answerer wrote it, as a path inside the skill. A bare name stands for the only file that has it. */
export function inSkill(written: string, files: readonly string[]): string | undefined {
	const path = posix.normalize(written);
	const [longest] = files
		.filter(
			(file) =>
				path === file ||
				(path.endsWith(`/${file}`) && /(?:^|\/)skills\/[^/]+\/$|^[^/]+\/$/.test(path.slice(0, -file.length))),
		)
		.sort((a, b) => b.length - a.length);
	const named = files.filter((file) => file.endsWith(`/${path}`));
	return longest ?? (named.length === 1 ? named[0] : undefined);
}

export function citedFiles(answer: string): string[] {
	return unique(
		answer
			.replaceAll(/\b\w+:\/\/\S+/g, ' ')
			.match(/(?<![\p{L}\p{N}_./-])[\p{L}\p{N}_./-]*[\p{L}\p{N}_]\.(?:md|txt)\b/gu) ?? [],
	);
}

function secondsOf(clock: string): number {
	return clock.split(':').reduce((total, part) => total * 60 + Number(part), 0);
}

/** The times in deep links and markers. Clock times count only where there is none, since "10:30" may be anything. */
export function citedTimes(answer: string): number[] {
	const linked = [...answer.matchAll(/[?&#[]t=(?:(\d+)h)?(?:(\d+)m)?(\d+)?/g)].flatMap(([, hours, minutes, seconds]) =>
		(hours ?? minutes ?? seconds) ? [secondsOf(`${hours ?? 0}:${minutes ?? 0}:${seconds ?? 0}`)] : [],
	);
	return linked.length > 0
		? linked
		: (answer.match(/(?<![\d:])\d{1,2}(?::[0-5]\d){1,2}(?![\d:])/g) ?? []).map(secondsOf);
}

/** From the brackets that end an expectation: "(Title ~113s)", or a range. */
export function expectedSpan(expectation: string): readonly [from: number, to: number] | undefined {
	const [, from, to] =
		/(?<!\d)(\d+)s?(?: ?[-–] ?~?(\d+))?s[)\]]\.?$/.exec(
			/[([][^([]*$/.exec(expectation)?.[0].match(/[~\s(=[]\d.*/)?.[0] ?? '',
		) ?? [];
	return from === undefined || !/~|t=|[-–] ?\d+s/.test(expectation.slice(-30))
		? undefined
		: [Number(from), Number(to ?? from)];
}

/** The cited time that comes nearest, if even that is too far off. */
export function strayTime(answer: string, expectation: string): number | undefined {
	const span = expectedSpan(expectation);
	if (!span) return undefined;
	const distance = (second: number): number => Math.max(span[0] - second, second - span[1], 0);
	const [nearest] = citedTimes(answer).sort((a, b) => distance(a) - distance(b));
	return nearest !== undefined && distance(nearest) > slackSeconds ? nearest : undefined;
}
