import {Option, type Argument, type Command} from 'commander';
import {projectNames, type ProjectNames} from '../../app/project-names.ts';
import {defaultModel} from '../../core/settings.ts';
import {offlineModel, ownModel} from '../../core/arm.ts';
import {homeFolder} from '../../platform/environment.ts';
import {findPosition, type Position} from './position.ts';
import {bareName} from '../../core/names.ts';
import {agentNames} from '../../core/agent-names.ts';
import {FlagOption} from '../options.ts';

export type Candidate = {readonly text: string; readonly about?: string};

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

function valuesOf(slot: Option | Argument, {command, given}: Position, typed: string): readonly string[] {
	const names = (): ProjectNames =>
		projectNames({
			C: given
				.get('C')
				?.at(-1)
				?.replace(/^~(?=\/|$)/, () => homeFolder()),
			user: given.has('user') || undefined,
			plugin: subject === 'plugin' ? [] : given.get('plugin'),
		});
	const subject = subjectOf(slot, command);
	if (subject === 'skill') return [...skillNames(names().skills, typed), ...(slot.name() === 'expect' ? ['none'] : [])];
	if (subject === 'hook') return names().hooks.filter((name) => slot instanceof Option || name !== 'project');
	if (subject === 'agent') return agentNames;
	if (subject === 'plugin') return names().plugins;
	if (subject === 'model') return [defaultModel, ownModel, offlineModel];
	if (subject.endsWith('Model')) return ['haiku', 'sonnet', 'opus'];
	return slot.argChoices ?? (slot instanceof FlagOption ? slot.values : []);
}

function completeValue(slot: Option | Argument, position: Position, current: string): Completion {
	const {lead} = position;
	const placeholder = placeholderOf(slot);
	// A <what> is a variant, a git ref or a folder.
	if (placeholder === 'dir' || placeholder === 'what') return {kind: 'folders', lead, candidates: []};
	if (/file|path/.test(placeholder)) return {kind: 'files', lead, candidates: []};
	return {
		kind: 'words',
		lead: (placeholder === 'a,b' && current.slice(0, current.lastIndexOf(',') + 1)) || lead,
		// A control character could end a line of the answer, or drive the terminal.
		candidates: valuesOf(slot, position, current.slice(lead.length)).flatMap((text) =>
			/\p{Cc}/u.test(text) ? [] : {text},
		),
	};
}

/** `words` follow the program's name, and the last is being typed. The candidates are not filtered by it. */
export function complete(program: Command, words: readonly string[]): Completion {
	const current = words.at(-1) ?? '';
	const position = findPosition(program, words.slice(0, -1), current);
	const {command, slot, names} = position;
	if (slot) return completeValue(slot, position, current);
	if (!names) return {kind: 'words', lead: '', candidates: []};
	const help = command.createHelp();
	const candidates =
		names === 'flag'
			? help
					.visibleOptions(command)
					.map(({long, short, description}) => ({text: long ?? short ?? '', about: description}))
			: help.visibleCommands(command).map((one) => ({text: one.name(), about: one.description()}));
	return {kind: 'words', lead: '', candidates};
}
