// Codex has no skill tool. A model loads a skill with a command that prints its SKILL.md.
import {posix} from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import {parseJson, quoteForShell, withSlashes} from '../../core/text.ts';
import type {ReplyStep} from '../driver/driver.ts';
import {expandAlias, type Catalog, type Item} from './items.ts';
import {commandsOf, readsOf, type Read, type ScriptCommand} from './script.ts';

type SkillStep = Extract<ReplyStep, {kind: 'skill'}>;

const lineSchema = z.union([z.string(), z.array(z.string()).transform((words) => words.map(quoteForShell).join(' '))]);
const shellCallSchema = z.object({
	cmd: lineSchema.optional(),
	command: lineSchema.optional(),
	workdir: z.string().nullish(),
});
const shellTools = /^(?:exec_command|shell|shell_command|local_shell)$/;

function commandsIn(name: string, input: string): ScriptCommand[] {
	if (name === 'exec') return commandsOf(input);
	const call = shellTools.test(name) ? shellCallSchema.safeParse(parseJson(input)).data : undefined;
	const cmd = call?.cmd ?? call?.command;
	return cmd === undefined ? [] : [{cmd, workdir: call?.workdir ?? undefined}];
}

function absolute({path, folder}: Read, {roots}: Catalog): string {
	const expanded = withSlashes(expandAlias(withSlashes(path), roots));
	return /^(?:\/|[a-z]:\/|[~$])/i.test(expanded)
		? posix.normalize(expanded)
		: posix.join(withSlashes(folder), expanded);
}

function skillsAt(read: Read, catalog: Catalog, isGuess: boolean): SkillStep[] {
	const path = absolute(read, catalog);
	const isGlob = /[*?]/.test(read.path);
	const matches = isGlob ? picomatch(path, {dot: true}) : (file: string): boolean => file === path;
	const listed = catalog.skills.filter(({file}) => matches(withSlashes(file)));
	if (listed.length > 0) return listed.map(({name, file}) => ({kind: 'skill', name, file}));
	if (isGuess || isGlob || posix.basename(path) !== 'SKILL.md') return [];
	// A wrong path must not pass for the listed skill whose name it ends in.
	const folder = posix.basename(posix.dirname(path));
	return [{kind: 'skill', name: catalog.skills.some(({name}) => name === folder) ? path : folder}];
}

/** The skills that a call loads, each once, or else the call itself. */
export function stepsOfCall(item: Item, catalog: Catalog, cwd: string): ReplyStep[] {
	const name = item.name ?? item.type.replace(/_call$/, '');
	const given = item.input ?? item.arguments ?? item.action ?? '';
	const input = typeof given === 'string' ? given : JSON.stringify(given);
	const resolve = (read: Read): string => absolute(read, catalog);
	const skills = commandsIn(name, input).flatMap(({cmd, workdir = '.', isGuess = false}) =>
		readsOf(cmd, resolve({path: workdir, folder: cwd}), resolve).flatMap((read) => skillsAt(read, catalog, isGuess)),
	);
	if (skills.length === 0) return [{kind: 'tool', name, input}];
	return [...new Map(skills.map((step) => [step.file ?? step.name, step])).values()];
}
