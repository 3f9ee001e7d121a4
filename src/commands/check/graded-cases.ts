import {wantedSkills} from '../../core/case.ts';
import {groupBy} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';
import {toolName} from '../../core/task.ts';
import {count} from '../../core/text.ts';
import {isSuiteFile} from '../../project/cases/formats/plugin-eval.ts';
import type {Project} from '../../project/project.ts';
import {gradersOf} from '../eval/evaluation.ts';
import {toolsOf} from '../eval/task-of.ts';

// The format of evals.json has no key for a model. Suites and our own cases have one.
function canPinModel(file: string): boolean {
	return (
		isSuiteFile(file) || /\.ya?ml$/i.test(file) || (file.startsWith('cases/') && !/\/evals[^/]*\.json$/.test(file))
	);
}

/** What would make a graded eval say something other than its author thinks. */
export function gradedCaseProblems(
	{cases, snapshot, options}: Project,
	{modelIsSet = false}: {readonly modelIsSet?: boolean} = {},
): Problem[] {
	const graded = cases.filter(({grading}) => grading);
	const hasReferences = (name: string): boolean => {
		const folder = snapshot.skills.find((skill) => skill.name === name)?.staged.replace(/SKILL\.md$/, 'references/');
		return folder !== undefined && snapshot.files.some(({path}) => path.startsWith(folder));
	};
	const ofEach = graded.flatMap((item) => {
		const unread = toolsOf(item).some((rule) => toolName(rule) === 'Read')
			? undefined
			: wantedSkills(item).find(hasReferences);
		const place = {severity: 'warning', file: item.file, line: item.line} as const;
		const faults = gradersOf(item, options.root).faults.map((message): Problem => ({
			id: 'invalid-grader',
			...place,
			message,
		}));
		const message = `${unread} has references/, which this case cannot open. Add Read to allowed_tools.`;
		return unread ? [...faults, {id: 'unreadable-references', ...place, message} as const] : faults;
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
