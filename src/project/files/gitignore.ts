import ignore, {type Ignore} from 'ignore';
import QuickLru from 'quick-lru';

// No path is longer, and a much longer rule makes a regular expression that V8 refuses to compile.
const longestRule = 4096;

// Each skill and plugin is walked under the rules of the folders above it, and compiling those is slow.
const parsed = new QuickLru<string, Ignore>({maxSize: 50});

export function parseGitignore(text: string): Ignore {
	const rules =
		parsed.get(text) ??
		ignore({allowRelativePaths: true}).add(text.split(/\r?\n/).filter((rule) => rule.length <= longestRule));
	parsed.set(text, rules);
	return rules;
}
