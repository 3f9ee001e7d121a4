import {basename, dirname} from 'node:path';
import {globSync} from 'tinyglobby';
import {isInside} from '../../../platform/folders.ts';
import {sizeOf, type Disk, type Parsed} from '../../files/disk.ts';
import {dataFile} from '../../scan.ts';
import {parseTree, readText} from '../case-file.ts';
import {limits, ParseError, type Tree} from '../tree.ts';
import {testFilesOf} from './promptfoo.ts';

// Its faults are reported when it is read as a case file.
function parseConfig(content: Buffer, file: string): Parsed<Tree | undefined> {
	try {
		return {value: parseTree(readText(content), file), problems: []};
	} catch (error) {
		if (error instanceof ParseError || error instanceof RangeError) return {value: undefined, problems: []};
		throw error;
	}
}

/** The files of tests that the promptfoo configs among `paths` name, each with its config. */
export function promptfooTestFiles(disk: Disk, paths: readonly string[]): Map<string, Tree> {
	const configs = paths.filter(
		(path) => /promptfoo.*\.(?:ya?ml|json)$/i.test(basename(path)) && sizeOf(path) <= limits.fileBytes,
	);
	return new Map(
		configs.flatMap((path) => {
			const config = disk.parse(path, parseConfig)?.value;
			const globs = config ? testFilesOf(config).filter((glob) => !/^\/|^\w+:|^(?:\.\.\/)+.*\*\*/.test(glob)) : [];
			if (!config || globs.length === 0) return [];
			return globSync(globs, {cwd: dirname(path), absolute: true, dot: true, ignore: ['**/node_modules/**']})
				.filter((file) => dataFile.test(file) && (isInside(file, disk.root) || isInside(file, dirname(path))))
				.sort()
				.map((file) => [file, config] as const);
		}),
	);
}
