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
import type {AgentReport} from './json.ts';
import {allExamples, problemGroups} from './print.ts';

type AgentStatus = AgentReport['skills'][number];

/** How one agent lists one skill, and why not in full. */
function agentStatusOf({installProblems, arm}: CheckResult, listed: ListingStatus): AgentStatus {
	const {status, cause} = listed;
	const {name} = listed.skill;
	const dropped =
		installErrorOf(installProblems, name) ??
		installProblems.find(({id, skills}) => id === 'agent-drops-skill' && skills?.includes(name));
	if (dropped) return {name, status: 'dropped', why: dropped.message};
	if (status === 'full' || status === 'escaped' || status === 'altered') return {name, status: 'full'};
	const why = cause ? `${cause}.` : explainStatus(listed, arm.snapshot)?.replace(/^only the name is listed[:,] /, '');
	return {name, status: status === 'cut' || status === 'name-only' ? status : 'dropped', why};
}

/** `result` is the check of this agent, or why there is none. */
export function agentReport(agent: AgentName, result: CheckResult | string): AgentReport {
	if (typeof result === 'string') return {agent, error: result, skills: [], problems: []};
	const skills = result.statuses.map((status) => agentStatusOf(result, status));
	return {agent, agentVersion: result.agent.version, model: result.model, skills, problems: result.problems};
}

const words = {full: 'full', cut: 'cut', 'name-only': 'name only', dropped: 'dropped'} as const;
const tones = {full: 'good', cut: 'warn', 'name-only': 'warn', dropped: 'bad'} as const;

function cellOf({skills}: AgentReport, skill: Skill): Line {
	const status = skills.find(({name}) => name === skill.name)?.status;
	return [status ? styled(tones[status], words[status]) : styled('dim', '–')];
}

function agentLines(report: AgentReport, nameOf: (name: string) => string, width: number): Line[] {
	const {agent, agentVersion, model, error, skills, problems} = report;
	const title = styled('strong', agentTitles[agentIdOf(agent)]);
	if (error) return [[title], ...wrap(['  ', styled('bad', error)], width, '  ')];
	const full = skills.filter(({status}) => status === 'full').length;
	const byReason = groupBy(skills, ({status, why = ''}) => (status === 'full' ? [] : [`${words[status]}: ${why}`]));
	const reasons = [...byReason].map(([reason, same]) => {
		const names = same.map(({name}) => nameOf(name));
		return [styled('accent', nameList(names, 4)), `, ${reason}`];
	});
	const remarks = problems
		.filter(({id}) => id === 'agent-folder' || id === 'agent-personal')
		.map(({file, message}) => [styled('warn', file === '.' ? message : `${file}: ${message}`)]);
	return [
		...wrap([title, ` ${agentVersion}, ${model}: ${full} of ${count(skills.length, 'skill')} in full`], width, '  '),
		...[...reasons, ...remarks].flatMap((line) => wrap(['  ', ...line], width, '    ')),
	];
}

/** A table of the skills by agent, and then each agent's reasons. */
export function agentsText({skills, problems}: CheckResult, checks: readonly AgentReport[], width: number): Line[] {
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
