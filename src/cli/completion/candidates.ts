import {Option, type Argument, type Command} from 'commander';
import {agentNames} from '../../core/agent-names.ts';
import {offlineModel, ownModel} from '../../core/arm.ts';
import {bareName} from '../../core/names.ts';
import {orUndefined} from '../../core/or-undefined.ts';
import {defaultModel} from '../../core/settings.ts';
import {present} from '../../core/text.ts';
import {fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import {readSettings} from '../../project/config.ts';
import {isFolder} from '../../project/files/disk.ts';
import {hookNames} from '../../project/hooks/find-hook.ts';
import {readNames} from '../../project/read-snapshot.ts';
import {FlagOption} from '../options.ts';

/** What the words before the cursor say about the word under it. */
type Position = {
	readonly command: Command;
	/** The flags so far, by Commander's attribute names. */
	readonly given: ReadonlyMap<string, readonly string[]>;
	/** The flag or operand that the word is a value of. */
	readonly slot?: Option | Argument;
	/** The start of the word that is not part of the value, such as "--skill=". */
	readonly lead: string;
	/** Set when the word is a name in the program itself. */
	readonly names?: 'flag' | 'command';
};

function splitFlag(command: Command, word: string): {option?: Option; lead: string} {
	const lead = /^(?:--[^=]+=|-[^-](?=.))/.exec(word)?.[0] ?? '';
	const flag = lead.replace(/=$/, '') || word;
	return {option: command.options.find(({long, short}) => flag === long || flag === short), lead};
}

/** Commander's own parser cannot do this: it stops at a line that is not complete. */
function findPosition(program: Command, earlier: readonly string[], current: string): Position {
	const given = new Map<string, string[]>();
	const note = (option: Option, ...values: string[]): unknown =>
		given.set(option.attributeName(), [...(given.get(option.attributeName()) ?? []), ...values]);
	let [command, operands, flagsEnded] = [program, 0, false];
	let waiting: Option | undefined;
	const isValue = (word: string): boolean => Boolean(waiting && (waiting.required || !word.startsWith('-')));

	for (const word of earlier) {
		const owner = isValue(word) ? waiting : undefined;
		waiting = undefined;
		if (owner) note(owner, word);
		else if (word === '--' && !flagsEnded) flagsEnded = true;
		else if (word.startsWith('-') && !flagsEnded) {
			const {option, lead} = splitFlag(command, word);
			if (option) note(option, ...(lead ? [word.slice(lead.length)] : []));
			if (!lead && (option?.required || option?.optional)) waiting = option;
		} else {
			const inner = operands === 0 ? command.commands.find((one) => one.name() === word) : undefined;
			if (inner) command = inner;
			// "help" is followed by a command's name.
			else if (word !== 'help' || command.commands.length === 0) operands++;
		}
	}

	const place = {command, given, lead: ''};
	if (isValue(current)) return {...place, slot: waiting};
	if (flagsEnded || !current.startsWith('-'))
		return {...place, slot: command.registeredArguments[operands], names: operands === 0 ? 'command' : undefined};
	const {option, lead} = splitFlag(command, current);
	return option && lead.endsWith('=') ? {...place, slot: option, lead} : {...place, names: 'flag'};
}

type Candidate = {readonly text: string; readonly about?: string};

/** The shell completes paths itself. `lead` is the start of the word that the candidates come after. */
export type Completion = {
	readonly kind: 'words' | 'files' | 'folders';
	readonly lead: string;
	readonly candidates: readonly Candidate[];
};

function placeholderOf(slot: Option | Argument): string {
	return slot instanceof Option ? (/[<[](.*)[>\]]/.exec(slot.flags)?.[1] ?? '') : slot.name();
}

/** What a value names. A list such as `--hooks <a,b>` has the values of `--hook`. */
function subjectOf(slot: Option | Argument, command: Command): string {
	const placeholder = placeholderOf(slot);
	if (placeholder === 'skill') return placeholder;
	if (!(slot instanceof Option)) return placeholder === 'name' ? (command.parent?.name() ?? '') : placeholder;
	return placeholder === 'a,b' ? slot.attributeName().replace(/s$/, '') : slot.attributeName();
}

// A plugin's skill can be named without its prefix. Those names are offered only when no full name fits what is typed.
function skillNames(names: readonly string[], typed: string): readonly string[] {
	if (names.some((name) => name.startsWith(typed))) return names;
	const bare = names.map(bareName);
	return [...names, ...bare.filter((name) => !names.includes(name) && bare.indexOf(name) === bare.lastIndexOf(name))];
}

/** Unlike `openProject`, it makes no folder and refuses nothing. */
function namesFor({given}: Position, plugins = given.get('plugin')): ReturnType<typeof readNames> | undefined {
	const root = realPath(fromWorkingFolder((given.get('C')?.at(-1) ?? '.').replace(/^~(?=\/|$)/, homeFolder)));
	if (!isFolder(root)) return undefined;
	const flags = {user: given.has('user') || undefined, plugin: plugins};
	const {user = false, plugin} = orUndefined(() => readSettings(root, flags)) ?? flags;
	return orUndefined(() => readNames({root, user, plugin}));
}

function valuesOf(slot: Option | Argument, position: Position, typed: string): readonly string[] {
	const subject = subjectOf(slot, position.command);
	if (subject === 'agent') return agentNames;
	if (subject === 'model') return [defaultModel, ownModel, offlineModel];
	if (subject.endsWith('Model')) return ['haiku', 'sonnet', 'opus'];
	if (subject === 'plugin') return namesFor(position, [])?.plugins.map(({name}) => name) ?? [];
	if (subject !== 'skill' && subject !== 'hook')
		return slot.argChoices ?? (slot instanceof FlagOption ? slot.values : []);
	const snapshot = namesFor(position);
	if (subject === 'hook')
		return snapshot ? hookNames(snapshot).filter((name) => slot instanceof Option || name !== 'project') : [];
	const skills = snapshot?.skills.map(({name}) => name) ?? [];
	return [...skillNames(skills, typed), ...present(slot.name() === 'expect' && 'none')];
}

function completeValue(slot: Option | Argument, position: Position, current: string): Completion {
	const {lead} = position;
	const placeholder = placeholderOf(slot);
	// A <what> is a variant, a git ref or a folder.
	if (placeholder === 'dir' || placeholder === 'what') return {kind: 'folders', lead, candidates: []};
	if (/file|path/.test(placeholder)) return {kind: 'files', lead, candidates: []};
	// A control character could end a line of the answer, or drive the terminal.
	const values = valuesOf(slot, position, current.slice(lead.length)).filter((text) => !/\p{Cc}/u.test(text));
	const listed = placeholder === 'a,b' && current.slice(0, current.lastIndexOf(',') + 1);
	return {kind: 'words', lead: listed || lead, candidates: values.map((text) => ({text}))};
}

/** `words` follow the program's name, and the last is being typed. The candidates are not filtered by it. */
export function complete(program: Command, words: readonly string[]): Completion {
	const current = words.at(-1) ?? '';
	const position = findPosition(program, words.slice(0, -1), current);
	const {command, slot, names} = position;
	if (slot) return completeValue(slot, position, current);
	if (!names) return {kind: 'words', lead: '', candidates: []};
	const help = command.createHelp();
	const flags = help
		.visibleOptions(command)
		.map(({long, short = '', description}) => ({text: long ?? short, about: description}));
	const commands = help.visibleCommands(command).map((one) => ({text: one.name(), about: one.description()}));
	return {kind: 'words', lead: '', candidates: names === 'flag' ? flags : commands};
}
