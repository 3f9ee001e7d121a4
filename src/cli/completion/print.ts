import type {Command} from 'commander';
import * as z from 'zod';
import {exitCodes, type ExitCode} from '../../commands/definition.ts';
import type {Flags} from '../../session/host.ts';
import {complete} from './candidates.ts';
import {shells, splitWords} from './shells.ts';

const typedSchema = z.object({line: z.string().optional(), word: z.string().default('')});
const shellSchema = z.object(shells).keyof();

/** Prints the shell's script, or with `--line` answers that script. */
export function printCompletion(program: Command, flags: Flags, name?: string): ExitCode {
	const shell = shells[shellSchema.parse(name)];
	const {line, word} = typedSchema.parse(flags);
	if (line === undefined) {
		process.stdout.write(shell.script);
		return exitCodes.passed;
	}
	const {words} = splitWords(line);
	// Variables may be set before the program's name.
	const start = words.findIndex((one) => !/^\w+=/.test(one)) + 1;
	const completion = complete(program, words.slice(start));
	process.stdout.write([completion.kind, ...shell.answer(completion, {line, word}), ''].join('\n'));
	return exitCodes.passed;
}
