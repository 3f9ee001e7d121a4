import {findNodeAtLocation, parseTree} from 'jsonc-parser';
import * as z from 'zod';
import type {Distribution} from '../../../core/install.ts';
import type {Snapshot} from '../../../core/snapshot.ts';
import {lineAt} from '../../../core/text.ts';
import {parseClaudeJson, type JsonObject} from '../../../project/files/json-file.ts';
import type {Policy} from '../auth/policy.ts';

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

/** What the install test saw, and the project that it saw it in. */
export type Evidence = {
	readonly seen: Observation;
	readonly snapshot: Snapshot;
	readonly distribution: Distribution;
	readonly policy: Policy;
};

function contentOf({distribution}: Evidence, file: string): Buffer | undefined {
	return distribution.files.find(({origin}) => origin === file)?.content;
}

export function hasFile(evidence: Evidence, file: string): boolean {
	return contentOf(evidence, file) !== undefined;
}

/** Empty for a file that is missing or is not valid JSON. */
export function valuesOf(evidence: Evidence, file: string): JsonObject {
	const content = contentOf(evidence, file);
	return content ? parseClaudeJson(content, file).value : {};
}

/** The line of a JSON value such as `plugins[0].skills`, or else of the nearest value around it. */
export function lineOf(evidence: Evidence, file: string, path = ''): number {
	if (Object.keys(valuesOf(evidence, file)).length === 0) return 1;
	const text = String(contentOf(evidence, file)).replace(/^\uFEFF/, '');
	const tree = parseTree(text);
	const keys = (path.match(/[^.[\]]+/g) ?? []).map((key) => (/^\d+$/.test(key) ? Number(key) : key));
	const nodes = keys.map((_key, index) => tree && findNodeAtLocation(tree, keys.slice(0, index + 1)));
	return lineAt(text, nodes.findLast(Boolean)?.offset ?? 0);
}

/** The JSON value that a complaint is about, which some name only in their message. */
export function pathIn(complaint: Partial<Complaint> | undefined): string | undefined {
	return complaint?.path ?? /^hooks\.[\w.]+/.exec(complaint?.message ?? '')?.[0];
}

/** Claude Code's own words, as a sentence. */
export function quote({path, message}: Complaint): string {
	return `${path ? `${path}: ` : ''}${message.replace(/\.$/, '')}.`;
}
