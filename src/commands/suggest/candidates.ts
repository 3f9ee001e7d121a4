import {posix} from 'node:path';
import * as z from 'zod';
import {supports} from '../../core/agent-names.ts';
import type {Arm, ArmSpec, Variant} from '../../core/arm.ts';
import {bareName} from '../../core/names.ts';
import {longestDescription, type Skill} from '../../core/snapshot.ts';
import {clip, garbledLine, lineEndOf, oneLine} from '../../core/text.ts';
import {installedIn, installTargetOf, planHook} from '../../project/edit/install-hook.ts';
import {descriptionEdit, snapshotWith, type FileEdit} from '../../project/edit/write-description.ts';
import type {PlannedWrite} from '../../project/edit/write-file.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import type {Project} from '../../project/project.ts';
import {sentenceEnd} from '../authoring/clauses.ts';
import {planEdits, type AuthoringContext} from '../authoring/context.ts';

// The fixes that can be raced, and how each is staged and written.

export const candidateSchema = z.object({
	name: z.string(),
	kind: z.enum(['description', 'routing', 'hook']),
	/** The skill's own comes first. */
	descriptions: z.array(z.object({skill: z.string(), description: z.string()})).default([]),
	routing: z.object({file: z.string(), line: z.string()}).optional(),
	hook: z.string().optional(),
});

export type FixCandidate = z.infer<typeof candidateSchema>;

export function wording({name: skill}: Skill, name: string, description: string): FixCandidate {
	return {name, kind: 'description', descriptions: [{skill, description}]};
}

const directive = 'ALWAYS use this skill for the requests described here, and do not handle them directly.';

/** In public measurements this wording helped more than further keywords. */
export function directiveOf(skill: Skill, description: string, name = 'directive'): FixCandidate[] {
	const text = oneLine(`${directive} ${description}`);
	return description.includes(directive) || text.length > longestDescription ? [] : [wording(skill, name, text)];
}

/** The skill's text, and that of the rival that takes its prompts. Without a `rewritten` one, it gets a pointer. */
export function pairOf(skill: Skill, description: string, rival: Skill, rewritten?: string): FixCandidate[] {
	const [opening = ''] = oneLine(description).split(sentenceEnd);
	const pointer = `Not for what the ${bareName(skill.name)} skill covers: ${clip(opening.trim(), 200)}`;
	const other = rewritten ?? oneLine(`${rival.description} ${pointer}`);
	const descriptions = [
		{skill: skill.name, description},
		{skill: rival.name, description: other},
	];
	const isUsable = opening !== '' && other.length <= longestDescription;
	return isUsable ? [{name: `with ${bareName(rival.name)}`, kind: 'description', descriptions}] : [];
}

/** Only a skill in `.claude` is used where the project's instructions are. */
export function routingOf({project: {snapshot}, skill}: AuthoringContext, current: Arm): FixCandidate[] {
	if (!supports(current.agent, 'sessions') || !current.staging.withMemory || !skill.file.startsWith('.claude/'))
		return [];
	const main = snapshot.files.filter(
		({role, origin}) => role === 'memory' && /(?:^|\/)(?:CLAUDE|AGENTS)\.md$/.test(origin),
	);
	const own = main.find(({origin}) => ['.', '.claude'].includes(posix.dirname(origin)));
	// Claude Code reads an AGENTS.md only where there is no CLAUDE.md, so a new one would hide it.
	if (!own && main.some(({origin}) => origin.endsWith('AGENTS.md'))) return [];
	// After an @, a word would import a file.
	const purpose = clip(oneLine(skill.description), 300).replaceAll(/(?<![\w/])@+/g, '');
	const line = `- Before you answer, load the \`${skill.name}\` skill with the Skill tool if the request is of this kind: ${purpose}`;
	const text = own?.content.toString() ?? '';
	if (text.includes(line) || garbledLine(text) !== undefined) return [];
	return [{name: 'routing line', kind: 'routing', descriptions: [], routing: {file: own?.origin ?? 'CLAUDE.md', line}}];
}

/** The presets that deliver text, from the least intrusive. `llm-eval` adds a request to each prompt. */
const presets = ['simple', 'rules', 'forced-eval', 'llm-eval'];

export function hooksOf(context: AuthoringContext, current: Arm): FixCandidate[] {
	const {snapshot, options} = context.project;
	if (!supports(current.agent, 'hooks') || current.hook !== 'project') return [];
	const isInstalled = installedIn(snapshot, installTargetOf(context.project, context.skill.name));
	return presets
		.filter((hook) => !isInstalled(hook) && !snapshot.hooks.some(({name}) => name === hook))
		.filter((hook) => hook !== 'rules' || rulesOf(snapshot, options.root))
		.map((hook) => ({name: `${hook} hook`, kind: 'hook', descriptions: [], hook}));
}

function editsOf(project: Project, {descriptions, routing}: FixCandidate): FileEdit[] {
	if (!routing) return descriptions.map(({skill, description}) => descriptionEdit(project, skill, description));
	const seen = project.snapshot.files.find(({origin, role}) => role === 'memory' && origin === routing.file)?.content;
	const text = seen?.toString() ?? '';
	const added = `${text === '' || text.endsWith('\n') ? '' : '\n'}${routing.line}\n`.replaceAll('\n', lineEndOf(text));
	return [{file: routing.file, seen, content: Buffer.concat([seen ?? Buffer.alloc(0), Buffer.from(added)])}];
}

/** What sets the candidate's arm apart from that of the files. */
export function differenceFor(project: Project, candidate: FixCandidate): Variant & Partial<ArmSpec> {
	const {name: variant, hook} = candidate;
	return hook === undefined
		? {variant, snapshot: snapshotWith(project, editsOf(project, candidate))}
		: {variant, snapshot: project.snapshot, hook: `project+${hook}`};
}

export function planWrite(context: AuthoringContext, candidate: FixCandidate): PlannedWrite {
	const {project} = context;
	if (candidate.hook !== undefined)
		return planHook(project, candidate.hook, installTargetOf(project, context.skill.name));
	return planEdits(project, editsOf(project, candidate), candidate.routing && 'To remove it, delete its last line.');
}
