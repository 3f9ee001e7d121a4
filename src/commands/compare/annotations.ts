import {isAbsolute, join, relative, sep} from 'node:path';
import {clip} from '../../core/text.ts';
import {currentEnv} from '../../platform/environment.ts';
import {projectPrefix} from '../../project/git/refs.ts';
import {againstFirst, isNotable, isSure, movedLine, type MovedCase} from '../../report/moved-cases.ts';
import {armNames} from '../../report/terminal/heading.ts';
import {plainText} from '../../report/text/line.ts';
import {workflowCommand} from '../../report/text/print.ts';
import {hasWorseArm, type Measurement} from '../../session/measurement.ts';

function messageOf(moved: MovedCase): string {
	const {item, before, after, certainty} = moved;
	const shots = ` It passed ${before.passed}/${before.measured} before, and ${after.passed}/${after.measured} now.`;
	return plainText([`"${clip(item.prompt, 300)}": `, ...movedLine(moved), '.', certainty === 'unlisted' ? '' : shots]);
}

/**
 * On GitHub Actions, a command for each lost case that marks its line in the pull request. It is an error where it fails
 * the comparison, and otherwise a warning. Elsewhere there are none.
 */
export function annotationsOf(measurement: Measurement, root: string): string[] {
	const {GITHUB_ACTIONS, GITHUB_WORKSPACE = root} = currentEnv();
	if (!GITHUB_ACTIONS || GITHUB_ACTIONS === 'false') return [];
	// The project's folder, relative to the repository.
	const folder = projectPrefix(root) ?? relative(GITHUB_WORKSPACE, root);
	const [names, isWorse] = [armNames(measurement.arms), hasWorseArm(measurement)];
	return againstFirst(measurement).flatMap(({moved: cases}, index) =>
		cases
			.filter((moved) => moved.direction === 'lost' && isNotable(moved))
			.map((moved) => {
				const {file, line = 1} = moved.item;
				const path = join(folder, isAbsolute(file) ? relative(root, file) : file).replaceAll(sep, '/');
				const fails = measurement.retested ? isSure(moved) : isWorse;
				const title = `skillwatch: ${moved.item.id}${names.length > 2 ? ` in ${names[index + 1]}` : ''}`;
				return workflowCommand(fails ? 'error' : 'warning', {file: path, line: String(line), title}, messageOf(moved));
			}),
	);
}
