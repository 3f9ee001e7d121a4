import type {Skill} from '../../core/snapshot.ts';
import {forRecordedNames, looseIndex} from '../../project/cases/skill-names.ts';
import type {Turn} from './turns.ts';

/** The project's name for a recorded one, if the skill is the project's. `listed` is what that session had on offer. */
export type OwnName = (recorded: string, listed?: ReadonlySet<string>) => string | undefined;

export function ownNames(skills: readonly Skill[]): OwnName {
	const lookUp = forRecordedNames(looseIndex(skills), skills);
	const known = new Map<string, readonly string[]>();
	return (recorded, listed) => {
		const names = known.get(recorded) ?? lookUp(recorded);
		if (names.length > 0) known.set(recorded, names);
		const [name] = names;
		if (name === undefined || names.length > 1) return undefined;
		// Where "pdf" and "office:pdf" are both listed, they are two skills.
		return name !== recorded && listed?.has(name) && listed.has(recorded) ? undefined : name;
	};
}

/** The skill that a turn's slash command ran, as recorded. Built-in commands, such as /clear, are recorded alike. */
export function slashSkillOf({input, saw, context: {listed}}: Turn, ownName: OwnName): string | undefined {
	if (input.kind !== 'command' || saw.has('unknown-command')) return undefined;
	const {name, isBare} = input;
	if (saw.has('skill-start') || listed?.has(name)) return name;
	// A forked skill's answer is recorded as the output of a command.
	if (isBare && saw.has('command-output') && !saw.has('reply')) return name;
	const own = ownName(name, listed);
	if (own === undefined) return undefined;
	// An unknown name goes to the model as a prompt, and a forked skill answers without it.
	if (isBare) return saw.has('reply') ? undefined : name;
	// The built-in /help is not the project's "tools:help".
	return own === name || saw.has('reply') ? name : undefined;
}
