import * as z from 'zod';

/** Something that Claude Code said is wrong. `file` is relative to the project, and `path` names a JSON value in it. */
const complaintSchema = z.object({
	message: z.string(),
	file: z.string().optional(),
	path: z.string().optional(),
	plugin: z.string().optional(),
});

export const complaintsSchema = z.array(complaintSchema).catch([]);

const callSchema = z.object({
	name: z.string(),
	error: z.string().optional(),
	/** The mark of the file whose text followed the call. */
	loaded: z.string().optional(),
});

const scopeSchema = z.enum(['shared', 'local']);

/** What Claude Code did with a copy of the project. It is cached, so it holds no line number and no setting's value. */
export const observationSchema = z.object({
	/** Why the marketplace could not be added. */
	marketplaceError: z.string().optional(),
	plugins: z.array(z.object({name: z.string(), source: z.string()})),
	pluginErrors: z.array(complaintSchema),
	/** From `plugin validate`, which is asked only after a failure. */
	reasons: z.array(complaintSchema),
	/** The settings files that were read, with the number of prompt hooks that each has kept. */
	settings: z.array(z.object({scope: scopeSchema, hooks: z.number()})).optional(),
	settingsErrors: z.array(complaintSchema),
	/** The plugin of each prompt hook that a plugin has added. Older versions cannot be asked. */
	pluginHooks: z.array(z.string()).optional(),
	hasSkillTool: z.boolean(),
	listed: z.array(z.string()),
	calls: z.array(callSchema),
	/** The marks of all files whose text was loaded. */
	marks: z.array(z.string()),
	/** The calls of skills with inline commands, made with those commands checked for permission. */
	commandCalls: z.array(callSchema),
});

export type Complaint = z.infer<typeof complaintSchema>;
export type Call = z.infer<typeof callSchema>;
export type Scope = z.infer<typeof scopeSchema>;
export type Observation = z.infer<typeof observationSchema>;
