import {findNodeAtLocation, parseTree} from 'jsonc-parser';
import type {Distribution} from '../../../core/install.ts';
import type {Snapshot} from '../../../core/snapshot.ts';
import {lineAt} from '../../../core/text.ts';
import {parseClaudeJson, type JsonObject} from '../../../project/files/json-file.ts';
import type {Policy} from '../auth/policy.ts';
import type {Complaint, Observation} from './observation.ts';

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
	const text =
		contentOf(evidence, file)
			?.toString()
			.replace(/^\uFEFF/, '') ?? '';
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
