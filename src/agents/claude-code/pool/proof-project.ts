import {hashOf} from '../../../core/hash.ts';
import {offlineModel} from '../../../core/arm.ts';
import {type RunConfig} from '../../../core/runner.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {LaunchSpec} from './worker-pool.ts';
import {launchSpecOf, type Launcher} from '../staging/launch-spec.ts';
import {generatedFile} from '../../staged-files.ts';

/** A project of our own for the free tests, with one skill for each description. */
export function proofProject(
	launcher: Launcher,
	descriptions: Readonly<Record<string, string>>,
	{model, turns}: Pick<RunConfig, 'model' | 'turns'> = {model: offlineModel, turns: 1},
): LaunchSpec {
	const files = Object.entries(descriptions).map(([name, description]) =>
		generatedFile(`${workFolder}/.claude/skills/${name}/SKILL.md`, `---\ndescription: ${description}\n---\n`),
	);
	const staging = {
		id: hashOf(descriptions),
		files,
		skills: [],
		plugins: [],
		hooks: [],
		miswired: [],
		hookKey: '',
		startKey: '',
		stateless: true,
		withMemory: false,
	};
	return launchSpecOf({staging, model, turns}, launcher);
}
