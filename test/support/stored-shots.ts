import {join} from 'node:path';
import {readFiles, type Scratch} from './scratch.ts';

/** The whole lines of shots in the project's store. */
export function storedShots({project}: Scratch): string[] {
	const lines = Object.values(readFiles(join(project, '.skillwatch', 'shots'))).flatMap((text) => text.split('\n'));
	return lines.filter((line) => line.endsWith('}}'));
}
