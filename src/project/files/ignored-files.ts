import {dirname, join} from 'node:path';
import ignore, {type Ignore} from 'ignore';
import QuickLru from 'quick-lru';
import {groupBy, unique} from '../../core/lists.ts';
import {memo, memoize} from '../../core/memo.ts';
import {runGit} from '../../platform/child.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {pathFrom} from '../../platform/folders.ts';
import {findTop} from '../git/status.ts';
import {isFolder, textIfReadable} from './disk.ts';
import {makeResolver} from './links.ts';

// No path is longer, and a much longer rule makes a regular expression that V8 refuses to compile.
const longestRule = 4096;

// Each skill and plugin is walked under the rules of the folders above it, and compiling those is slow.
const parsed = new QuickLru<string, Ignore>({maxSize: 50});

export function parseGitignore(text: string): Ignore {
	const rules = (): string[] => text.split(/\r?\n/).filter((rule) => rule.length <= longestRule);
	return memo(parsed, text, () => ignore({allowRelativePaths: true}).add(rules()));
}

// Inside a git hook these name the repository that runs the hook, which may not be the one asked about.
const withoutRepository = {GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined};

/** Undefined when git is missing, or refuses the repository. */
function askGit(top: string, paths: readonly string[]): string[] | undefined {
	const {exitCode, stdout} = runGit(['check-ignore', '-z', '--stdin'], {
		cwd: top,
		env: withoutRepository,
		// Without "./", a name that starts with a colon would be read as pathspec magic.
		input: paths.map((path) => `./${pathFrom(top, path)}\0`).join(''),
	});
	if (exitCode !== 0 && exitCode !== 1) return undefined;
	return stdout.split('\0').flatMap((name) => (name === '' ? [] : [join(top, name)]));
}

/** Applies ignore files without git: the deepest match decides, and everything in an ignored folder is ignored. */
function matchIgnoreFiles(top: string, paths: readonly string[]): string[] {
	const excludes = [
		fromWorkingFolder(currentEnv().XDG_CONFIG_HOME || join(homeFolder(), '.config'), 'git', 'ignore'),
		join(top, '.git', 'info', 'exclude'),
	];
	const rulesOf = memoize((folder): {folder: string; rules: Ignore}[] => {
		const text = [...(folder === top ? excludes : []), join(folder, '.gitignore')].map(textIfReadable).join('\n');
		const own = text.trim() === '' ? [] : [{folder, rules: parseGitignore(text)}];
		return [...own, ...(folder === top ? [] : rulesOf(dirname(folder)))];
	});
	const isIgnored = (path: string, slash: string): boolean =>
		isIgnoredFolder(dirname(path)) ||
		rulesOf(dirname(path))
			.map(({folder, rules}) => rules.test(pathFrom(folder, path) + slash))
			.find(({ignored, unignored}) => ignored || unignored)?.ignored === true;
	const isIgnoredFolder = memoize((folder): boolean => folder !== top && isIgnored(folder, '/'));
	return paths.filter((path) => isIgnored(path, isFolder(path) ? '/' : ''));
}

/**
 * Those of the paths that git ignores, whether or not they exist. A path counts if a link on its way is ignored, or
 * its real file is, each in its own repository. Outside a repository, the .gitignore files still apply.
 */
export function findIgnored(root: string, paths: readonly string[]): Set<string> {
	const follow = makeResolver();
	const placesOf = (path: string): string[] => [...follow(path).links, follow(path).real];
	const outermost = (folder: string): string =>
		folder === root || dirname(folder) === folder ? folder : outermost(dirname(folder));
	const topOf = memoize((folder) => findTop(folder) ?? outermost(folder));
	const byTop = groupBy(unique(paths.flatMap(placesOf)), (place) => [topOf(dirname(place))]);
	const ignoredIn = ([top, places]: [string, string[]]): string[] =>
		(findTop(top) === top ? askGit(top, places) : undefined) ?? matchIgnoreFiles(top, places);
	const ignored = new Set([...byTop].flatMap(ignoredIn));
	return new Set(paths.filter((path) => placesOf(path).some((place) => ignored.has(place))));
}
