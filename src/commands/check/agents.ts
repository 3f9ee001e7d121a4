import {agentIdOf, agentTitles, type AgentName} from '../../core/agent-names.ts';
import {groupBy} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import type {Skill} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {explainStatus, type ListingStatus} from '../../diagnose/listing-status.ts';
import {installErrorOf} from '../../engine/halt.ts';
import {nameShortener} from '../../project/cases/skill-names.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {table} from '../../report/text/table.ts';
import type {CheckResult} from './checkup.ts';
import {allExamples, problemGroups} from './print.ts';

/** How one agent lists one skill, and why not in full. */
type AgentStatus = {
	readonly skill: Skill;
	readonly status: 'full' | 'cut' | 'name-only' | 'dropped';
	readonly why?: string;
};

/** The check of one agent, or why there is none. */
export type AgentCheck = {readonly agent: AgentName} & (
	| {readonly result: CheckResult; readonly skills: readonly AgentStatus[]}
	| {readonly error: string}
);

export function agentStatusOf({installProblems, arm}: CheckResult, listed: ListingStatus): AgentStatus {
	const {skill, status, cause} = listed;
	const dropped =
		installErrorOf(installProblems, skill.name) ??
		installProblems.find(({id, skills}) => id === 'agent-drops-skill' && skills?.includes(skill.name));
	if (dropped) return {skill, status: 'dropped', why: dropped.message};
	if (status === 'full' || status === 'escaped' || status === 'altered') return {skill, status: 'full'};
	const why =
		cause === undefined
			? explainStatus(listed, arm.snapshot)?.replace(/^only the name is listed[:,] /, '')
			: `${cause}.`;
	return {skill, status: status === 'cut' || status === 'name-only' ? status : 'dropped', why};
}

const words = {full: 'full', cut: 'cut', 'name-only': 'name only', dropped: 'dropped'} as const;
const tones = {full: 'good', cut: 'warn', 'name-only': 'warn', dropped: 'bad'} as const;

function cellOf(check: AgentCheck, skill: Skill): Line {
	const status = 'skills' in check ? check.skills.find((one) => one.skill.name === skill.name)?.status : undefined;
	return [status ? styled(tones[status], words[status]) : styled('dim', '–')];
}

function reasonLines(skills: readonly AgentStatus[], nameOf: (name: string) => string, width: number): Line[] {
	const byReason = groupBy(skills, ({status, why = ''}) => (status === 'full' ? [] : [`${words[status]}: ${why}`]));
	return [...byReason].flatMap(([reason, same]) => {
		const names = same.map(({skill}) => nameOf(skill.name));
		return wrap(['  ', styled('accent', nameList(names, 4)), `, ${reason}`], width, '    ');
	});
}

function agentLines(check: AgentCheck, nameOf: (name: string) => string, width: number): Line[] {
	const title = styled('strong', agentTitles[agentIdOf(check.agent)]);
	if ('error' in check) return [[title], ...wrap(['  ', styled('bad', check.error)], width, '  ')];
	const {result, skills} = check;
	const full = skills.filter(({status}) => status === 'full').length;
	const remarks = result.problems.filter(({id}) => id === 'agent-folder' || id === 'agent-personal');
	const facts = ` ${result.agent.version}, ${result.model}: ${full} of ${count(skills.length, 'skill')} in full`;
	return [
		...wrap([title, facts], width, '  '),
		...reasonLines(skills, nameOf, width),
		...remarks.flatMap(({file, message}) =>
			wrap(['  ', styled('warn', file === '.' ? message : `${file}: ${message}`)], width, '    '),
		),
	];
}

/** A table of the skills by agent, and then each agent's reasons. */
export function agentsText({skills, problems}: CheckResult, checks: readonly AgentCheck[], width: number): Line[] {
	const nameOf = nameShortener(skills);
	const untrusted = problems.filter(({id}) => id === 'needs-trust');
	return sections(
		table(
			[{title: 'Skill'}, ...checks.map(({agent}) => ({title: agent}))],
			skills.map((skill) => [[nameOf(skill.name)], ...checks.map((check) => cellOf(check, skill))]),
			width,
		),
		...checks.map((check) => agentLines(check, nameOf, width)),
		problemGroups(untrusted, allExamples, width),
		[[styled('dim', '"skillwatch check --agent <name>" lists all problems for one agent.')]],
	);
}
