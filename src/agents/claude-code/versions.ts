import {UserError} from '../../core/problem.ts';
import type {Binary} from './find-binary.ts';

/** The oldest that `npm run test:versions` covers. In 2.1.113 the tool guard does not hold. */
export const oldestSupported = '2.1.193';

/** False for a version that is not known. */
export function isBefore(version: string, other: string): boolean {
	const [a = [], b = []] = [version, other].map((text) => text.split('.', 3).map((part) => Number.parseInt(part, 10)));
	return (a.map((part, index) => part - (b[index] ?? 0)).find((difference) => difference !== 0) ?? 0) < 0;
}

export function requireSupported({version, path}: Binary): void {
	if (isBefore(version, oldestSupported))
		throw new UserError(
			`Claude Code ${version} (${path}) is too old: skillwatch needs ${oldestSupported} or later. Update it with "claude update", or name another with --claude <path>.`,
			{code: 'AGENT_UNSUPPORTED'},
		);
}

/** In these versions a reused process sends no listing, which skillwatch did not notice before it verified shots. */
export function oldShotsProblem(version: string): string | undefined {
	return isBefore(version, '2.1.302') && !isBefore(version, '2.1.241')
		? `An earlier skillwatch stored shots with Claude Code ${version}, whose reused processes may send no skill listing. Those shots stay on disk but no longer count, and new ones replace them.`
		: undefined;
}
