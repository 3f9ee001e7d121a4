import type {AgentCheck, Standing} from '../../app/check-agents.ts';
import {agentIdOf, agentTitles} from '../../core/agent-names.ts';
import {groupBy} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import type {Skill} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {nameShortener} from '../../project/cases/skill-names.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import {table} from '../text/table.ts';
import {allExamples, problemGroups} from './problems.ts';

const words = {full: 'full', cut: 'cut', 'name-only': 'name only', dropped: 'dropped'} as const;
const tones = {full: 'good', cut: 'warn', 'name-only': 'warn', dropped: 'bad'} as const;

function cellOf(check: AgentCheck, skill: Skill): Line {
	const status = 'skills' in check ? check.skills.find((one) => one.skill.name === skill.name)?.status : undefined;
	return [status ? toned(tones[status], words[status]) : toned('dim', '–')];
}

function reasonLines(skills: readonly Standing[], nameOf: (name: string) => string, width: number): Line[] {
	const byReason = groupBy(skills, ({status, why = ''}) => (status === 'full' ? [] : [`${words[status]}: ${why}`]));
	return [...byReason].flatMap(([reason, same]) =>
		wrap(
			[
				'  ',
				toned(
					'accent',
					nameList(
						same.map(({skill}) => nameOf(skill.name)),
						4,
					),
				),
				`, ${reason}`,
			],
			width,
			'    ',
		),
	);
}

function agentLines(check: AgentCheck, nameOf: (name: string) => string, width: number): Line[] {
	const title = toned('strong', agentTitles[agentIdOf(check.agent)]);
	if ('error' in check) return [[title], ...wrap(['  ', toned('bad', check.error)], width, '  ')];
	const {result, skills} = check;
	const full = skills.filter(({status}) => status === 'full').length;
	const remarks = result.problems.filter(({id}) => id === 'agent-folder' || id === 'agent-personal');
	return [
		...wrap(
			[title, ` ${result.agent.version}, ${result.model}: ${full} of ${count(skills.length, 'skill')} in full`],
			width,
			'  ',
		),
		...reasonLines(skills, nameOf, width),
		...remarks.flatMap(({file, message}) =>
			wrap(['  ', toned('warn', file === '.' ? message : `${file}: ${message}`)], width, '    '),
		),
	];
}

/** A table of the skills by agent, and then each agent's reasons. */
export function agentsText(skills: readonly Skill[], checks: readonly AgentCheck[], width: number): Line[] {
	const nameOf = nameShortener(skills);
	const [problems = []] = checks.flatMap((check) => ('result' in check ? [check.result.problems] : []));
	const untrusted = problems.filter(({id}) => id === 'needs-trust');
	return sections(
		table(
			[{title: 'Skill'}, ...checks.map(({agent}) => ({title: agent}))],
			skills.map((skill) => [[nameOf(skill.name)], ...checks.map((check) => cellOf(check, skill))]),
			width,
		),
		...checks.map((check) => agentLines(check, nameOf, width)),
		problemGroups(untrusted, allExamples, width),
		[[toned('dim', '"skillwatch check --agent <name>" lists all problems for one agent.')]],
	);
}
