import {wantedSkills} from '../core/case.ts';
import {groupBy} from '../core/lists.ts';
import type {Problem} from '../core/problem.ts';
import {toolName} from '../core/task.ts';
import {count} from '../core/text.ts';
import {gradersOf} from '../grading/evaluation.ts';
import {toolsOf} from '../grading/task-of.ts';
import type {Project} from '../project/project.ts';

/** What would make a graded eval say something other than its author thinks. */
export function gradedCaseProblems({cases, snapshot, options}: Project): Problem[] {
	const graded = cases.filter(({grading}) => grading);
	const hasReferences = (name: string): boolean => {
		const folder = snapshot.skills.find((skill) => skill.name === name)?.staged.replace(/SKILL\.md$/, 'references/');
		return folder !== undefined && snapshot.files.some(({path}) => path.startsWith(folder));
	};
	const ofEach = graded.flatMap((item) => {
		const unread = toolsOf(item).some((rule) => toolName(rule) === 'Read')
			? undefined
			: wantedSkills(item).find(hasReferences);
		const messages = [
			...gradersOf(item, options.root).faults,
			...(unread ? [`${unread} has references/, which this case cannot open. Add Read to allowed_tools.`] : []),
		];
		return messages.map((message): Problem => ({severity: 'warning', file: item.file, line: item.line, message}));
	});
	const unpinned = groupBy(graded, ({file, grading}) => (grading?.settings.model ? [] : [file]));
	const ofFiles = [...unpinned].map(([file, own]): Problem => ({
		severity: 'warning',
		file,
		line: own[0]?.line,
		message: `${count(own.length, 'graded case has', 'graded cases have')} no model pin, so the scores of "eval" may move with the default model. Add "model".`,
	}));
	return [...ofEach, ...ofFiles];
}
