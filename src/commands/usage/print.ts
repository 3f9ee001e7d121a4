import {groupBy} from '../../core/lists.ts';
import {firstProblems} from '../../core/problem.ts';
import {count, oneLine, present} from '../../core/text.ts';
import {longestLine} from '../../project/sessions/lines.ts';
import {cut, fit, sections, styled, widthOf, wrap, type Line, type Span} from '../../report/text/line.ts';
import {table, type Column} from '../../report/text/table.ts';
import type {Candidate, Reason} from './candidate.ts';
import type {SkillUsage} from './counts.ts';
import type {Usage} from './usage.ts';

const shownOthers = 10;
const shownCandidates = 3;
const widestName = 28;

const unused: Readonly<Record<SkillUsage['status'], Span>> = {
	used: styled('dim', 'no date'),
	'never-used': styled('warn', 'never used'),
	'never-offered': styled('bad', 'never offered'),
	unknown: styled('dim', 'unknown'),
};

const headings: Readonly<Record<Reason, string>> = {
	'asked-in-words': 'You then asked for the skill',
	'loaded-by-hand': 'You then loaded the skill by hand',
	fired: 'The skill fired',
	resembles: 'It resembles a skill that did not fire',
};

/** In the user's time zone, such as 2026-03-01. */
function day(date: string): string {
	const time = new Date(date);
	return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 10) ?? date;
}

function heading({sessions, root, from, to}: Usage): Line {
	const [first, last] = [from, to].map((date) => date && day(date));
	const period = first ? (first === last ? `, on ${first}` : `, from ${first} to ${last}`) : '';
	const scope = root === null ? 'all projects' : 'this project';
	return [styled('strong', count(sessions, 'session')), ` in ${scope}${period}`];
}

function skillTable({skills, root}: Usage, width: number): Line[] {
	const own = skills.filter(({inProject}) => inProject);
	const others = skills.filter(({inProject}) => !inProject);
	const shown = [...own, ...others.slice(0, shownOthers)];
	if (shown.length === 0) return [];
	const isNarrow = width < 70;
	const all = [
		{title: 'by model', key: 'byModel'},
		{title: 'by slash', key: 'bySlash', spare: width < 46 ? 1 : 0},
		{title: 'subagents', key: 'bySubagent', spare: isNarrow ? 3 : 0},
		{title: 'rejected', key: 'rejected', spare: isNarrow ? 4 : 1},
		{title: 'listed in', key: 'offeredIn', spare: isNarrow ? 2 : 0},
	] as const;
	const figures = all.filter(
		({key}) => (key !== 'bySubagent' && key !== 'rejected') || shown.some((one) => one[key] > 0),
	);
	const columns = [{title: 'Skill'}, ...figures.map((one): Column => ({...one, align: 'right'})), {title: 'last used'}];
	const rows = shown.map((skill): Line[] => [
		[skill.name],
		...figures.map(({key}): Line => [styled(skill[key] ? undefined : 'dim', String(skill[key] ?? '?'))]),
		[skill.lastUsed === null ? unused[skill.status] : day(skill.lastUsed)],
	]);
	const more = others.length - shownOthers;
	const title: Line = [styled('dim', root === null ? 'Not your personal skills' : 'Not in this project')];
	const lines = table(columns, rows, width, (row) => (row === own.length - 1 && others.length > 0 ? [[], title] : []));
	return more > 0 ? [...lines, [styled('dim', `and ${more} more, which --json lists`)]] : lines;
}

function candidateLines({candidates, redact}: Usage, width: number): Line[] {
	if (candidates.length === 0) return [];
	const groups = [...groupBy(candidates, ({reason}) => [headings[reason]])];
	const shown = groups.flatMap(([, group]) => group.slice(0, shownCandidates));
	const nameWidth = Math.min(widestName, Math.floor(width / 3), Math.max(...shown.map(({skill}) => widthOf([skill]))));
	const row = ({skill, prompt, next}: Candidate): Line => {
		const then = next === undefined ? [] : [styled('dim', `  → ${oneLine(redact(next))}`)];
		const name = fit([styled('accent', skill)], nameWidth);
		return cut(['  ', ...name, '  ', oneLine(redact(prompt)), ...then], width);
	};
	return [
		[styled('strong', `${count(candidates.length, 'prompt')} worth a look`)],
		...groups.flatMap(([title, group]) => {
			const share = group.length > shownCandidates ? ` (${shownCandidates} of ${group.length})` : '';
			return [cut([title, styled('dim', share)], width), ...group.slice(0, shownCandidates).map(row)];
		}),
		[],
		...wrap(['These are candidates, not labels. To keep some as cases, add --review.'], width),
	];
}

function notes({skills, sessions, sessionsWithoutListing: silent, skipped}: Usage): string[] {
	const {unknownRecords, tornLines, longLines, filesWithoutFolder, headlessSessions} = skipped;
	const has = (status: SkillUsage['status']): boolean => sessions > 0 && skills.some((one) => one.status === status);
	const lines = [
		unknownRecords > 0 && count(unknownRecords, 'unknown record'),
		tornLines > 0 && count(tornLines, 'incomplete line'),
		longLines > 0 && `${count(longLines, 'line')} over ${longestLine / 2 ** 20} MB`,
		filesWithoutFolder > 0 && `${count(filesWithoutFolder, 'file that names', 'files that name')} no project`,
	].filter(Boolean);
	return present(
		has('never-offered') && 'Never offered: no session listed it to the model. "skillwatch check" may say why.',
		silent > 0 &&
			`${count(silent, 'session does', 'sessions do')} not record which skills were listed, as in old versions.`,
		headlessSessions > 0 && `Left out the headless turns of ${count(headlessSessions, 'session')}.`,
		lines.length > 0 && `Skipped ${lines.join(', ')}.`,
	);
}

function noSessions({folder, root, skipped: {otherProjectFiles, headlessSessions}}: Usage): string[] {
	if (headlessSessions > 0) return ['Only headless sessions were found. Drop --no-headless to count them.'];
	return [
		root === null ? 'No sessions were found.' : `No session began in ${root} or below it.`,
		otherProjectFiles > 0
			? `${count(otherProjectFiles, 'session file is', 'session files are')} of other folders. Point -C at one, or add --user to read all.`
			: `Claude Code keeps them in ${folder}, for 30 days by default. If yours are elsewhere, set CLAUDE_CONFIG_DIR.`,
	];
}

/** An `audit` takes the place of the table of skills. */
export function usageText(usage: Usage, width: number, audit?: readonly Line[]): Line[] {
	const wrapped = (texts: readonly string[], tone?: 'dim' | 'warn'): Line[] =>
		texts.flatMap((text) => wrap([styled(tone, text)], width));
	const unreadable = usage.skipped.unreadable.map(({file, reason}) => `${file} could not be read (${reason}).`);
	const ending = [...wrapped(notes(usage), 'dim'), ...wrapped(firstProblems(unreadable), 'warn')];
	if (usage.sessions === 0) return sections(audit ?? [], wrapped(noSessions(usage)), ending);
	const hasOwn = usage.skills.some(({inProject}) => inProject);
	return sections(
		wrap(heading(usage), width),
		audit ?? skillTable(usage, width),
		wrapped(hasOwn ? [] : [usage.root === null ? 'You have no personal skills.' : 'This project has no skills.']),
		ending,
		candidateLines(usage, width),
	);
}
