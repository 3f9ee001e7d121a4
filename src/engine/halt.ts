import {agentNameOf, helloCommands, type AgentId} from '../core/agent-names.ts';
import type {Arm} from '../core/arm.ts';
import {concernedSkills, isPositive, type Case} from '../core/case.ts';
import {dollars} from '../core/figures.ts';
import type {InstallProblem} from '../core/install.ts';
import {describeProblem, isError} from '../core/problem.ts';
import type {Fault} from '../core/runner.ts';
import {count} from '../core/text.ts';
import {hookParts} from '../project/hooks/find-hook.ts';
import type {Budget} from './budget.ts';
import type {ShotKind} from './shot-kind.ts';

/** Why no more shots are being sent. After `cap`, `limit` and `overage` the queue can continue; the others need a fix first. */
export type Halt = {
	readonly kind: 'cap' | 'overage' | Exclude<Fault, 'busy' | 'lost'>;
	readonly message: string;
	readonly reason?: string;
	/** For the cap: what continuing adds to it, such as "$2.00". */
	readonly extension?: string;
};

const advice: Readonly<Record<Exclude<Fault, 'busy' | 'lost'>, string>> = {
	login: 'Check the key, or run "<agent>" and log in again.',
	billing: "Check the account's credit, or use --model offline.",
	model: 'Name a model that this account can use with --model.',
	server: 'Check the server, --endpoint and --model.',
	noResponse: 'Several shots in a row got no reply. Check the hooks, the network, and that "<hello>" works.',
	rejected: 'The server rejected several prompts in a row. Check its log, and --model.',
	policy: '',
	sandbox: 'Finished shots are kept.',
	limit: 'Finished shots are kept; continue when the limit is lifted.',
};

export function faultHalt(fault: Fault, reason: string, agent: AgentId): Halt {
	const kind = fault === 'busy' ? 'limit' : fault === 'lost' ? 'sandbox' : fault;
	const next = advice[kind].replace('<agent>', agentNameOf(agent)).replace('<hello>', helloCommands[agent]);
	return {
		kind,
		reason,
		message: `${kind === 'limit' ? 'Usage limit' : 'Stopped'}: ${reason.replace(/\.$/, '')}. ${next}`.trim(),
	};
}

export function capHalt(budget: Budget, kind: ShotKind): Halt {
	const message = budget.outOfShots
		? `Reached --max-shots (${budget.capShots}).`
		: `Reached --max-cost: ${dollars(budget.spentUsd)} of ${dollars(budget.capUsd)} is spent, and a shot may cost ${dollars(Math.max(budget.estimate(kind), budget.refusedUsd))}.`;
	const extension = budget.outOfShots ? count(budget.extraShots, 'shot') : dollars(budget.extraUsd(kind));
	return {kind: 'cap', message, extension};
}

export const overageNotice = 'Your subscription has reached its usage limit, and extra usage is being billed.';

/** `waits` says that the queue is kept, so that the user can go on from here. */
export function overageHalt(waits: boolean): Halt {
	const next = waits ? '' : ' Finished shots are kept; add --yes to go on at that cost.';
	return {kind: 'overage', message: `${overageNotice}${next}`};
}

export function isResumable({kind}: Halt): boolean {
	return kind === 'cap' || kind === 'limit' || kind === 'overage';
}

/** The error that keeps a real session from using the skill, if there is one. */
export function installErrorOf(problems: readonly InstallProblem[], skill: string): InstallProblem | undefined {
	return problems.find((problem) => isError(problem) && problem.skills?.includes(skill));
}

/** The error by which a real session lacks hooks or settings that this arm has, if there is one. */
export function whatIsLacking(problems: readonly InstallProblem[], {hook}: Arm): InstallProblem | undefined {
	const usesOwnHooks = hookParts(hook).includes('project');
	return problems.find(({lacks}) => lacks === 'settings' || (lacks === 'hooks' && usesOwnHooks));
}

/** Why a case's rate would describe the staged copy, and nothing that a user has. */
export function whyUnusable(problems: readonly InstallProblem[], arm: Arm, item: Case): string | undefined {
	if (problems.length === 0) return undefined;
	const lacking = whatIsLacking(problems, arm);
	if (lacking) return `not as in a real session: ${describeProblem(lacking)}`;

	// A negative still says something while one of the skills that it forbids can fire.
	const concerned = concernedSkills(item);
	const errors = concerned.flatMap((skill) => installErrorOf(problems, skill) ?? []);
	const [first] = isPositive(item) || errors.length === concerned.length ? errors : [];
	return first && `not loaded: ${describeProblem(first)}`;
}
