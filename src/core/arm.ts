import {isOtherAgent, type AgentId} from './agent-names.ts';
import type {Case, CaseInput, ShotInput} from './case.ts';
import {joinHistories, type History} from './history.ts';
import {uniqueBy} from './lists.ts';
import type {RunConfig} from './runner.ts';
import type {Context} from './settings.ts';
import type {Snapshot, Skill} from './snapshot.ts';
import type {StagedFile} from './staging.ts';

/** `offline` and `local` are free. On a `login`, dollars are list-price estimates. */
export type BillingKind = 'key' | 'cloud' | 'login' | 'none' | 'offline' | 'local';

/** Who answers an arm's shots, where, and on whose account. */
export type Provider = {
	/** A hash of all about it that can change a result, such as the endpoint and the agent's version. */
	readonly identity: string;
	/** `identity` without the agent's version, where a probe shows all that a version can change. */
	readonly anyVersion?: string;
	/** The `identity` that shots are stored under, where that is one with an earlier version of the agent. */
	readonly storedAs?: string;
	readonly agentVersion: string;
	readonly billing: BillingKind;
	/** For the header, such as "API key". */
	readonly account: string;
	/** Where shots are taken: the sandbox, or a local server's host. */
	readonly place: string;
	/** The host that paid requests go to, when it is not the provider's own. */
	readonly gateway?: string;
	/** The price of a shot is not known ahead, and may not be reported. A number of shots is then the cap. */
	readonly isUnpriced?: boolean;
	/** It can put a history before a prompt. */
	readonly takesHistory?: boolean;
	/** Why shots that were stored before verification existed must not count, if they must not. */
	readonly oldShotsProblem?: string;
};

export type Variant = {
	readonly snapshot: Snapshot;
	/** Its label, such as "v3". */
	readonly variant: string;
};

/** What is chosen for an arm. */
export type ArmSpec = Variant &
	Pick<RunConfig, 'poolKey' | 'keepsWarm' | 'model' | 'turns' | 'task' | 'endpoint'> & {
		/** Without an `endpoint`. By default the one that `--agent` names. */
		readonly agent?: AgentId;
		readonly hook: string;
		/** Staged beside the variant: a task's input files and scaffold. */
		readonly inputs?: readonly StagedFile[];
		/** Goes before every case, and before a case's own history. */
		readonly after?: History;
		/** What `--with` loads beside the variant. By default all of it. */
		readonly others?: Snapshot;
		/** The plugins to load. By default all, or each case's own if they overflow the listing together. */
		readonly plugins?: 'all' | readonly string[];
		/** The arm that this one measures a plugin's cases for. */
		readonly whole?: Arm;
		readonly skipsInstallTest?: boolean;
		/** Its answers are never cut for their length. */
		readonly readsWholeAnswers?: boolean;
		/** `fresh` ignores stored shots. `added` also does, and numbers its shots on from where they end. */
		readonly view: 'pooled' | 'fresh' | 'added';
	};

/** A spec whose other values come from the settings. An explicit `endpoint: undefined` leaves the endpoint out. */
export type ArmChoice = Variant & Pick<ArmSpec, 'poolKey'> & Partial<ArmSpec>;

/** An immutable value that holds everything that its results depend on. */
export type Arm = ArmSpec &
	RunConfig & {
		readonly provider: Provider;
		readonly context: Context;
		/** A hash of the context files that are staged. */
		readonly contextKey: string;
		readonly decideAfterMs: number;
	};

export const offlineModel = 'offline';
/** Stands for the model that the user's own sessions use. */
export const ownModel = 'default';
const offlineLabel = 'offline estimate, not Claude';
export const localLabel = 'local model, not Claude';

// The keys are values of the JSON's `sandbox` field, so they cannot change.
const placeLabels: Readonly<Record<string, string>> = {
	'local, confined': 'sandboxed',
	'local, unconfined': 'not sandboxed',
};

/** A provider's `place`, as it is shown to people. */
export function placeLabel(place: string): string {
	return placeLabels[place] ?? place;
}

/** All that the arm sends for a case. */
export function inputIn(arm: Pick<Arm, 'after' | 'turns' | 'task' | 'endpoint'>, input: CaseInput | Case): ShotInput {
	const sent = {prompt: input.prompt, history: joinHistories(arm.after, input.history)};
	if (arm.turns === 1 || arm.task || arm.endpoint !== undefined || !('expect' in input)) return sent;
	return {...sent, goal: {expect: input.expect.toSorted(), any: input.any.toSorted(), forbid: input.forbid.toSorted()}};
}

export function isOffline({provider}: Arm): boolean {
	return provider.billing === 'offline';
}

export function isLocal({provider}: Arm): boolean {
	return provider.billing === 'local';
}

/** Whether its shots cost nothing against the cap. */
export function isFree(arm: Arm): boolean {
	return isOffline(arm) || isLocal(arm);
}

/** `unpriced` shots cost money, and how much is known only if their agent reports it. */
export type Pricing = 'priced' | 'unpriced' | 'free';

export function pricingOf(arm: Arm): Pricing {
	if (isFree(arm)) return 'free';
	return arm.provider.isUnpriced ? 'unpriced' : 'priced';
}

/** What must be shown beside its figures, when they are not Claude's. */
export function caveatOf(arm: Arm): string | undefined {
	if (isLocal(arm)) return localLabel;
	if (!isOffline(arm)) return undefined;
	return isOtherAgent(arm.agent) ? 'offline estimate, not a real model' : offlineLabel;
}

/** Those of several arms. One label stands for the offline model of all agents. */
export function caveatsOf(arms: readonly Arm[]): string[] {
	const general = arms.find((arm) => isOffline(arm) && isOtherAgent(arm.agent));
	return [...new Set(arms.flatMap((arm) => caveatOf(isOffline(arm) ? (general ?? arm) : arm) ?? []))];
}

/** The variant's skills, and those that are installed beside them. */
export function listedSkillsOf({snapshot, staging, others}: Arm): Skill[] {
	const all = [...snapshot.skills, ...(others?.skills ?? []), ...(staging.around?.rivals ?? [])];
	return uniqueBy(all, ({name}) => name);
}
