import {Option, type Command} from 'commander';
import * as z from 'zod';
import {reportFiles, sharedGroups, type Usage} from '../commands/definition.ts';
import {flagHelp, inputOf} from '../core/parse-flags.ts';

/** A flag of the command line, made from its schema. The command checks its value, together with skillwatch.yaml. */
export class FlagOption extends Option {
	/** Those that completion offers. */
	readonly values: readonly string[];

	constructor(usage: string, help: string, schema: z.ZodType) {
		// A default is only described, since Commander would fill it in above skillwatch.yaml.
		const usual = schema.safeParse(undefined).data;
		const isTold = (typeof usual === 'string' || typeof usual === 'number') && !help.includes('default');
		super(usage, isTold ? `${help} (default: ${usual})` : help);
		const input = inputOf(schema);
		this.values = input instanceof z.ZodEnum ? input.options.map(String) : [];
		if (input instanceof z.ZodNumber) this.argParser((text) => (text.trim() === '' ? Number.NaN : Number(text)));
		else if (input instanceof z.ZodUnion && input.options.some((one) => one instanceof z.ZodArray))
			this.argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), text]);
	}
}

function addFlag(command: Command, name: string, schema: z.ZodType, title: string, isListed = true): void {
	const described = flagHelp.get(schema);
	if (!described) return;
	const option = new FlagOption(described.usage, described.help, schema);
	if (option.attributeName() !== name) throw new Error(`The flag ${described.usage} does not set the option ${name}.`);
	// With both forms, Commander fills in no default.
	if (option.negate)
		command.addOption(new Option(described.usage.replace('--no-', '--')).helpGroup(`${title}:`).hideHelp());
	command.addOption(option.helpGroup(`${title}:`).hideHelp(!isListed));
}

export function addFlags(command: Command, {options, shared}: Usage): void {
	const own = Object.entries<z.ZodType>(options.shape);
	const listed = new Set<string>(shared);
	for (const [name, schema] of own) if (!(name in reportFiles)) addFlag(command, name, schema, 'Options');
	for (const [title, group] of Object.entries(sharedGroups))
		for (const [name, schema] of Object.entries<z.ZodType>(group))
			addFlag(command, name, schema, title, listed.has(name));
	for (const [name, schema] of own) if (name in reportFiles) addFlag(command, name, schema, 'Reports');
}
