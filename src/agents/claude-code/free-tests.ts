import * as z from 'zod';
import {isOffline, type Arm} from '../../core/arm.ts';
import {leadingSign, type Case} from '../../core/case.ts';
import {groupBy} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';
import {generatedJson, plainStaging} from '../shared/staged-files.ts';
import {hookBan} from './auth/policy.ts';
import {say, type Responder} from './loopback.ts';
import {nameProblems} from './name-problems.ts';
import type {ClaudeProcess} from './protocol/claude-process.ts';
import {exchange} from './protocol/exchange.ts';
import {hasTools, readRequest, type ModelRequest} from './protocol/model-request.ts';
import type {ClaudeRunner} from './runner.ts';
import {projectSettings} from './staging/mounts.ts';
import {whyUnguarded} from './verify/guard-proof.ts';

// What this version of Claude Code does by itself, asked in an empty project and cached.
const named = z.array(z.object({name: z.string()})).catch([]);
/** The built-in commands, skills included, and the built-in subagents. */
const builtInsSchema = z.object({commands: named, agents: named});
const firstPrompt = 'Before the compaction';

type Ask<T> = (claude: ClaudeProcess) => Promise<T>;

function askOnce<T>({launcher}: ClaudeRunner, arm: Arm, kind: string, schema: z.ZodType<T>, ask: Ask<T>): Promise<T> {
	const {cache, policy} = launcher.connection;
	const {withMemory, stateless, isRepository} = arm.staging;
	const staging = {...plainStaging(kind, [generatedJson(projectSettings, {})]), withMemory, stateless, isRepository};
	const inputs = [policy, launcher.accountOf(arm.providerConfig).shapingKey];
	return cache.get({kind, schema, inputs}, () =>
		launcher.withProcess(launcher.specOf({...arm, staging}, 'probe'), ask),
	);
}

/** Whether a live session sends no listing once it has been compacted. */
async function dropsListingOnCompaction(claude: ClaudeProcess): Promise<boolean> {
	const requests: ModelRequest[] = [];
	const respond: Responder = (request) => {
		if (hasTools(request)) requests.push(request);
		return say('<summary>Nothing has happened.</summary>');
	};
	// Older versions do not compact a single turn.
	for (const prompt of [firstPrompt, 'Hello', '/compact', 'Hello']) await exchange(claude, {prompt, respond});
	// The answer is kept for this program, so a process that has ended must give none.
	if (!claude.isAlive) throw await claude.gone;
	const [before, after] = [requests[0], requests.at(-1)];
	if (!before || !after || JSON.stringify(after.messages).includes(firstPrompt)) return false;
	const {listing, laterListing} = readRequest(after);
	return readRequest(before).listing.length > 0 && listing.length + laterListing.length === 0;
}

function warnAbout(cases: readonly Case[], id: Problem['id'], message: string): Problem[] {
	return cases.map(({file, line}) => ({id, severity: 'warning', file, line, message}));
}

// One prompt stands for all that start with its sign, so that 800 cases take a few requests.
async function promptProblems(runner: ClaudeRunner, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	const problems: Problem[] = [];
	for (const [sign, group] of groupBy(cases, ({prompt, skip}) => (skip ? [] : [leadingSign(prompt) ?? []].flat()))) {
		if (!(await runner.dropsListing(arm, group[0]?.prompt ?? ''))) continue;
		const message = `Claude Code sends a prompt that starts with "${sign}" without the skill listing, so no skill can fire and its shots are errors. Put a word first.`;
		problems.push(...warnAbout(group, 'prompt-without-listing', message));
	}
	return problems;
}

async function compactionProblems(runner: ClaudeRunner, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	const compacted = cases.filter(({history, skip}) => !skip && history?.entries.some(({kind}) => kind === 'summary'));
	if (compacted.length === 0) return [];
	if (!(await askOnce(runner, arm, 'compaction', z.boolean(), dropsListingOnCompaction))) return [];
	const message = `its history was compacted, and Claude Code ${arm.provider.agentVersion} sends no skill listing after a compaction. Its shots have one, so a real session does worse. Run: claude update`;
	return warnAbout(compacted, 'no-listing-after-compaction', message);
}

/** What would keep shots from counting, found by asking `claude` against the recorder. */
export async function freeTestProblems(runner: ClaudeRunner, arm: Arm, cases: readonly Case[]): Promise<Problem[]> {
	const [unsafe, prompts, compactions, {commands, agents}] = await Promise.all([
		isOffline(arm) ? undefined : whyUnguarded(runner.launcher, {turns: arm.turns}),
		promptProblems(runner, arm, cases),
		compactionProblems(runner, arm, cases),
		askOnce(runner, arm, 'built-ins', builtInsSchema, async ({introduction}) => builtInsSchema.parse(introduction)),
		runner.pool.prove(),
	]);
	const errors = [unsafe, hookBan(runner.connection.policy, arm.staging)].filter((message) => message !== undefined);
	return [
		...errors.map((message): Problem => ({id: 'setup', severity: 'error', file: '.', message: `${message}.`})),
		...prompts,
		...compactions,
		...nameProblems(arm.snapshot, {skill: commands.map(({name}) => name), agent: agents.map(({name}) => name)}),
	];
}
