import ignore, {type Ignore} from 'ignore';

// No path is longer, and a much longer rule makes a regular expression that V8 refuses to compile.
const longestRule = 4096;

export function parseGitignore(text: string): Ignore {
	return ignore({allowRelativePaths: true}).add(text.split(/\r?\n/).filter((rule) => rule.length <= longestRule));
}
