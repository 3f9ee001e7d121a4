import * as z from 'zod';
import {UserError} from './problem.ts';

export const names = z
	.union([z.string().transform((name) => [name]), z.array(z.string())], 'must be a name or a list of names')
	.default([]);

export const onOrOff = z.boolean('must be true or false');
export const optionalText = z.string('must be text').optional();

/** `usage` is in Commander's notation, such as `-j, --concurrency <n>`. */
type FlagHelp = {readonly usage: string; readonly help: string};

export const flagHelp = z.registry<FlagHelp>();

/** An option that is also a flag of the command line. Without a schema, it is off unless it is given. */
export function flag(usage: string, help: string): z.ZodDefault<z.ZodBoolean>;
export function flag<Schema extends z.ZodType>(usage: string, help: string, schema: Schema): Schema;
export function flag(usage: string, help: string, schema: z.ZodType = onOrOff.default(false)): z.ZodType {
	const described = schema.clone();
	flagHelp.add(described, {usage, help});
	return described;
}

/** The schema of a value as it is given: without its default, and before it is transformed. */
export function inputOf(schema: z.core.$ZodType): z.core.$ZodType {
	if (schema instanceof z.ZodDefault || schema instanceof z.ZodOptional) return inputOf(schema.unwrap());
	return schema instanceof z.ZodPipe ? inputOf(schema.in) : schema;
}

export function kebabCase(name: string): string {
	return name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** Each rule's message continues a sentence that starts with the flag. */
export function parseFlags<Parsed>(schema: z.ZodType<Parsed>, flags: Record<string, unknown>): Parsed {
	const result = schema.safeParse(flags);
	if (result.success) return result.data;
	const [issue] = result.error.issues;
	throw new UserError(`--${kebabCase(String(issue?.path[0]))} ${issue?.message}.`);
}
