import * as z from 'zod';
import {flag, kebabCase, optionalText} from '../core/parse-flags.ts';
import {settingGroups, type Settings} from '../core/settings.ts';
import type {Line} from '../report/text/line.ts';
import type {Flags, Host} from '../session/host.ts';

export const exitCodes = {passed: 0, failed: 1, usage: 2, incomplete: 3, interrupted: 130} as const;

export type ExitCode = (typeof exitCodes)[keyof typeof exitCodes];

export function exitCodeOf({complete}: {readonly complete: boolean}, failed: boolean): ExitCode {
	if (!complete) return exitCodes.incomplete;
	return failed ? exitCodes.failed : exitCodes.passed;
}

export const sharedGroups = {
	...settingGroups,
	Project: {C: flag('-C <dir>', 'the project (default: here)', optionalText), ...settingGroups.Project},
};

type Groups = typeof sharedGroups;
export type SharedName = {[Title in keyof Groups]: keyof Groups[Title]}[keyof Groups];

/** What the help, completion, the manual and the library know of a command. */
export type Usage = {
	/** The words after "skillwatch". */
	readonly name: string;
	readonly summary: string;
	readonly example: string;
	readonly operand?: {readonly usage: string; readonly help?: string; readonly choices?: readonly string[]};
	/** Its own options. Those that are made with `flag` are on the command line too. */
	readonly options: z.ZodObject;
	/** The shared flags that its help lists. It accepts the others too, so that a script can pass one set to all. */
	readonly shared: readonly SharedName[];
	/** Shared flags that matter too seldom to be in its help. Any flag that is in neither list gets a warning. */
	readonly alsoReads?: readonly SharedName[];
};

/** How a command has ended. The command line prints this, and the library returns its JSON. */
export type Outcome<Report extends object = object> = {
	readonly settings: Pick<Settings, 'json'>;
	/** Fields may be added, and never renamed or removed. The command line adds `schemaVersion` where it is missing. */
	readonly toJson: () => Report;
	/** Absent if the command has shown its result already, as it must before it asks a question. */
	readonly toText?: (width: number) => readonly Line[];
	/** The text does not say what was spent, so a last line on stderr does. */
	readonly omitsCost?: boolean;
	/** Commands for the runner of a CI job. */
	readonly annotations?: readonly string[];
	readonly writeReports?: () => void;
	/** Default: passed. */
	readonly exitCode?: ExitCode;
};

export type Action<Report extends object = object> = (
	flags: Flags,
	host: Host,
	operand?: string,
) => Promise<Outcome<Report>>;

/** A command's code is loaded only when it runs. */
export type Definition<Report extends object = object> = Usage & {readonly load: () => Promise<Action<Report>>};

export function namesIn(...titles: (keyof Groups)[]): SharedName[] {
	return titles.flatMap((title) => Object.keys(sharedGroups[title]) as SharedName[]);
}

const sharedNames = namesIn(...(Object.keys(sharedGroups) as (keyof Groups)[]));

export function sharedExcept(...left: SharedName[]): SharedName[] {
	return sharedNames.filter((name) => !left.includes(name));
}

export const noOptions = z.object({});
export const reportFiles = {
	junit: flag('--junit <file>', 'write JUnit XML', optionalText),
	markdown: flag('--markdown <file>', 'write Markdown for a pull request', optionalText),
	html: flag('--html <file>', 'write one self-contained page, with charts and every shot', optionalText),
};

const negated = ['reuse', 'retest', 'mouse'];

/** A warning for each shared flag that is given and has no effect on the command. */
export function idleFlagWarnings({name, options, shared, alsoReads = []}: Usage, flags: Flags): string[] {
	const read: readonly string[] = [...Object.keys(options.shape), ...shared, ...alsoReads];
	// In the library, false only says again that a flag is not given.
	const isGiven = (key: string): boolean => flags[key] !== undefined && (flags[key] !== false || negated.includes(key));
	return [...sharedNames, 'retest', 'mouse']
		.filter((key) => isGiven(key) && !read.includes(key))
		.map((key) => {
			const typed = key === 'C' ? '-C' : `--${flags[key] === false ? 'no-' : ''}${kebabCase(key)}`;
			const advice = key === 'model' && read.includes('writerModel') ? ' Use --writer-model.' : '';
			return `${typed} has no effect on "${name}".${advice}`;
		});
}
