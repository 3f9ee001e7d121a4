import {hashOf} from '../../../core/hash.ts';
import {offlineModel} from '../../../core/arm.ts';
import {type RunConfig} from '../../../core/runner.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {LaunchSpec} from './worker-pool.ts';
import {launchSpecOf, type Launcher} from '../staging/launch-spec.ts';
import {sessionOf} from '../staging/session.ts';
import {generatedFile, plainStaging} from '../../staged-files.ts';

/** A project of our own for the free tests, with one skill for each description. */
export function proofProject(
	launcher: Launcher,
	descriptions: Readonly<Record<string, string>>,
	config: Pick<RunConfig, 'model' | 'turns' | 'session'> = {
		model: offlineModel,
		turns: 1,
		session: sessionOf({kind: 'interactive', version: launcher.version, policy: launcher.policy}),
	},
): LaunchSpec {
	const files = Object.entries(descriptions).map(([name, description]) =>
		generatedFile(`${workFolder}/.claude/skills/${name}/SKILL.md`, `---\ndescription: ${description}\n---\n`),
	);
	return launchSpecOf({staging: plainStaging(hashOf(descriptions), files), ...config}, launcher);
}
