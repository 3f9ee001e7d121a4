import type {Argument, Command, Option} from 'commander';

/** What the words before the cursor say about the word under it. */
export type Position = {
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
export function findPosition(program: Command, earlier: readonly string[], current: string): Position {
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
