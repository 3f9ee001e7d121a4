import {globSync} from 'tinyglobby';
import {messageOf, UserError} from '../../core/problem.ts';
import {clip} from '../../core/text.ts';
import {checkComplexity} from '../../rules/complexity.ts';
import {runWithTimeout} from '../../rules/regex-timeout.ts';

/** The files that one `hookFiles` pattern matches. A pattern with many wildcards can take exponential time. */
export function globHookFiles(root: string, pattern: string, timeoutMs = 10_000): string[] {
	try {
		return runWithTimeout(
			() => globSync(checkComplexity(pattern), {cwd: root, dot: true, ignore: ['**/.git', '.skillwatch']}),
			timeoutMs,
		);
	} catch (error) {
		throw new UserError(
			`skillwatch.yaml: hookFiles: "${clip(pattern, 80)}" could not be matched (${clip(messageOf(error), 200)}). Use fewer wildcards, or name a folder.`,
			{code: 'INVALID_FILE', cause: error},
		);
	}
}
