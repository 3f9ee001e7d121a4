import {posix} from 'node:path';
import {wantedSkills} from '../../core/case.ts';
import type {Listing} from '../../core/listing.ts';
import {groupBy} from '../../core/lists.ts';
import type {ProblemId} from '../../core/problem-kinds.ts';
import type {Problem} from '../../core/problem.ts';
import {isFromParent} from '../../core/snapshot.ts';
import {toolName} from '../../core/task.ts';
import {count} from '../../core/text.ts';
import {isSuiteFile} from '../../project/cases/formats/plugin-eval.ts';
import {noCasesMessage, type Project} from '../../project/project.ts';
import {hasMark} from '../../project/skills/find-skills.ts';
import {isListed} from '../../project/skills/skill-file.ts';
import {gradersOf} from '../eval/evaluation.ts';
import {toolsOf} from '../eval/task-of.ts';
import {filesIn} from './validate-skill.ts';

// The format of evals.json has no key for a model. Suites and our own cases have one.
function canPinModel(file: string): boolean {
	const isOurs = file.startsWith('cases/') && !/\/evals[^/]*\.json$/.test(file);
	return isOurs || isSuiteFile(file) || /\.ya?ml$/i.test(file);
}

/** What would make a graded eval say something other than its author thinks. */
export function gradedCaseProblems({cases, snapshot, options}: Project, {modelIsSet = false} = {}): Problem[] {
	const graded = cases.filter(({grading}) => grading);
	const hasReferences = (name: string): boolean => {
		const skill = snapshot.skills.find((one) => one.name === name);
		return skill?.kind === 'skill' && filesIn(`${posix.dirname(skill.staged)}/references`, snapshot.files).length > 0;
	};
	const ofEach = graded.flatMap((item) => {
		const mayRead = toolsOf(item).some((rule) => toolName(rule) === 'Read');
		const unread = mayRead ? undefined : wantedSkills(item).find(hasReferences);
		const place = {severity: 'warning', file: item.file, line: item.line} as const;
		const {faults} = gradersOf(item, options.root);
		const invalid = faults.map((message): Problem => ({id: 'invalid-grader', ...place, message}));
		const message = `${unread} has references/, which this case cannot open. Add Read to allowed_tools.`;
		return unread ? [...invalid, {id: 'unreadable-references', ...place, message} as const] : invalid;
	});
	const unpinned = groupBy(graded, ({file, grading}) =>
		modelIsSet || grading?.settings.model || !canPinModel(file) ? [] : [file],
	);
	const ofFiles = [...unpinned].map(([file, own]): Problem => ({
		id: 'no-model-pin',
		severity: 'warning',
		file,
		line: own[0]?.line,
		message: `${count(own.length, 'graded case has', 'graded cases have')} no model pin, so the scores of "eval" may move with the default model. Add "model" here or in skillwatch.yaml.`,
	}));
	return [...ofEach, ...ofFiles];
}

/** A skill with no positive case is never measured, and one with no negative could fire on everything unnoticed. */
export function coverageProblems({snapshot, cases}: Project, listing: Listing | undefined): Problem[] {
	if (cases.length === 0) return [{id: 'no-cases', severity: 'warning', file: 'cases', message: noCasesMessage}];
	const run = cases.filter(({skip}) => !skip);
	const wanted = new Set(run.flatMap(wantedSkills));
	const forbidden = new Set([...new Set(run.map(({forbid}) => forbid))].flat());
	// The user need not write cases for the skills that skillwatch installs.
	const installed = new Set(
		snapshot.files.filter(({role, content}) => role === 'skill' && hasMark(content)).map(({path}) => path),
	);
	const own = snapshot.skills.filter(
		(skill) =>
			skill.kind === 'skill' && !isFromParent(skill.staged) && !installed.has(skill.staged) && isListed(skill, listing),
	);
	const lacking = (id: ProblemId, has: ReadonlySet<string>, advise: (name: string) => string): Problem[] =>
		own
			.filter(({name}) => !has.has(name))
			.map(({name, file}) => ({id, severity: 'warning', file, message: advise(name)}));
	const noPositive = (name: string): string => `has no positive case. Add one with "expect: ${name}".`;
	const noNegative = (name: string): string =>
		`has no negative case. Add a near miss with "expect: none" or "forbid: ${name}".`;
	return [...lacking('no-positive-case', wanted, noPositive), ...lacking('no-negative-case', forbidden, noNegative)];
}
