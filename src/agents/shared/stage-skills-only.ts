import {toFormat1Path} from '../../core/format-1.ts';
import {hashOf} from '../../core/hash.ts';
import {mapPaths, withoutContext, type Snapshot} from '../../core/snapshot.ts';
import {toStaged, type StagedFile, type Staging} from '../../core/staging.ts';
import {mergeSettings} from '../../project/claude-settings.ts';
import {filesKey, generatedJson, plainStaging} from './staged-files.ts';

/**
 * Stages a variant without hooks or context, for a runner that serves the skills itself. Stored answers are found by
 * this id and name the files that they read, so the files are those of format 1, including the unused settings file.
 */
export function stageSkillsOnly(variant: Snapshot, inputs: readonly StagedFile[]): Staging {
	const snapshot = mapPaths(withoutContext(variant), toFormat1Path);
	const settings = {...mergeSettings(snapshot.settings.map(({values}) => values)), hooks: {}};
	const all = [
		...inputs,
		...snapshot.files.filter(({role}) => role !== 'hook').map(toStaged),
		generatedJson(toFormat1Path('config/settings.json'), settings),
	];
	const files = [...new Map(all.map((file) => [file.path, file])).values()];
	const id = hashOf(filesKey(files), false, []);
	return {
		...plainStaging(id, files, snapshot.skills),
		plugins: snapshot.plugins.map(({folder}) => folder),
		startKey: id,
	};
}
