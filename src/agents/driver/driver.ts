// What Codex, Gemini CLI and OpenCode each provide. `DriverAgent` makes an `Agent` of it.
import type {AgentName} from '../../core/agent-names.ts';
import type {Traits} from '../../core/request.ts';
import type {Settings} from '../../core/settings.ts';
import type {InputTokens} from '../../core/shot.ts';
import type {StagedFile} from '../../core/staging.ts';
import {LocalSandbox} from '../../sandbox/local.ts';
import type {Workspace} from '../../sandbox/sandbox.ts';
import type {Answer, LoopbackServer} from '../shared/loopback-server.ts';

/** These programs need seconds of CPU to start. */
export const startMs = 120_000;

export type Binary = {
	readonly path: string;
	readonly version: string;
	/** The folders that it needs to read in order to start, which the sandbox must not hide. */
	readonly folders: readonly string[];
};

/** An entry of the listing, in the agent's own names. `file` is the path of its SKILL.md, as the agent's process sees it. */
export type ListedSkill = {readonly name: string; readonly description: string | null; readonly file?: string};

/** What is known of a request for a shot. */
export type SentParts = {
	readonly listing: readonly ListedSkill[];
	/** Other parts that must be the same in every shot. A probe and a shot must give the same keys. */
	readonly traits?: Traits;
	/** Set when it is wrong for any arm, such as "it holds messages from an earlier shot". */
	readonly problem?: string;
};

/** A request that reached the loopback model. */
export type LoopbackRequest = SentParts & {
	readonly prompt: string;
	readonly model: string;
	/** All else that can change a result, without ids, dates and the prompt. Paths in the workspace may stay. */
	readonly rest: unknown;
};

/** The loopback model loads these skills, in the agent's own way. With none it says the text. */
export type LoopbackAnswer = {readonly skills: readonly ListedSkill[]; readonly text: string};

export type Decide = (request: LoopbackRequest) => LoopbackAnswer;

/** `name` is a skill's name as listed, or else as the model wrote it. `file` tells apart listed skills of one name. */
export type ReplyStep =
	| {readonly kind: 'text'; readonly text: string}
	| {readonly kind: 'tool'; readonly name: string; readonly input: string}
	| {readonly kind: 'skill'; readonly name: string; readonly file?: string};

export type Question = {
	readonly prompt: string;
	/** The shot must be stopped, with no further request, and `ask` must then settle. */
	readonly signal: AbortSignal;
	/** Call it with all steps so far, each time that they grow. A text that is still arriving is the last step. */
	readonly onSteps: (steps: readonly ReplyStep[]) => void;
	/** Call it with each piece of thinking. */
	readonly onThinking: (text: string) => void;
};

export type Usage = {readonly input: InputTokens; readonly output: number; readonly costUsd?: number};

/** How the model's first reply ended. Its steps are those last given to `onSteps`. */
export type Reply = {
	/** The id that answered, or else the one that the agent asked for. */
	readonly model?: string;
	readonly usage?: Usage;
	/** The real request, if the agent lets it be seen. */
	readonly sent?: SentParts;
} & (
	| {readonly end: 'whole'}
	/** It began and did not end well, as with a dropped connection, a token limit or a content filter. */
	| {readonly end: 'broken'; readonly message: string}
	/** This prompt cannot be measured, as when the agent loads a skill for it unasked. Another try would end alike. */
	| {readonly end: 'refused'; readonly message: string}
	/** `status` is the HTTP status, if the API gave one. */
	| {readonly end: 'failed'; readonly message: string; readonly status?: number; readonly retryAfterMs?: number}
);

/** A skill that is not listed in full, with the path and the text of its SKILL.md. */
export type Unlisted = {readonly fault: 'dropped' | 'cut' | 'name-only'; readonly file: string; readonly text: string};

/** One process of the agent, which takes many shots. */
export type Server = {
	/** Sends the prompt in a new conversation, and stops after one reply with no tool run. It rejects only if the process fails. */
	ask(question: Question): Promise<Reply>;
	/** The staged skills have changed. No shot is running. */
	reload(): Promise<void>;
	/** Why a skill is not listed in full, and the fix, as a clause such as "it has a byte order mark: remove it". */
	explain(skill: Unlisted): Promise<string>;
	readonly isAlive: boolean;
};

export type Launch = {
	/** It holds the staged skills and the setup's files. Disposing of it ends the processes that were started in it. */
	readonly workspace: Workspace;
	/** Undefined for the model of the user's own sessions. */
	readonly model: string | undefined;
	/** If set, every request must go to this base URL, with none of the user's credentials, and nothing may leave the machine. */
	readonly loopbackUrl?: string;
	/** For whatever else the process is to send to this machine. */
	readonly loopback: LoopbackServer;
};

/** The user's setup of an agent, as found at launch. */
export type Setup = {
	/** All of it that can change a result and that a probe does not show, such as the provider's URL. It is only hashed. */
	readonly identity: unknown;
	readonly billing: 'key' | 'cloud' | 'login' | 'none';
	/** For the header, such as "API key". */
	readonly account: string;
	/** The host that requests go to, when it is not the provider's own. */
	readonly gateway?: string;
	/** The credentials in the environment or the settings that shots may use. */
	readonly secrets: readonly string[];
	/** When each token of the stored login is due for a refresh, in milliseconds since 1970. */
	readonly dueTimes?: () => readonly number[];
	/** A sentence for each personal thing that cannot be kept out of the request. Each must change `identity` or the request. */
	readonly personal: readonly string[];
	/** Staged with every variant, by their paths in the workspace. */
	readonly files: readonly StagedFile[];
	start(launch: Launch): Promise<Server>;
};

export type SetupContext = {
	readonly binary: Binary;
	/** The user's project, whose settings for this agent may shape the listing. */
	readonly root: string;
	readonly sandbox: LocalSandbox;
	/** Further variables that the user passes on. */
	readonly passEnv: readonly string[];
};

export type Driver = {
	readonly id: Exclude<AgentName, 'claude'>;
	readonly packageName: string;
	readonly oldestVersion: string;
	/** The folders of a project in which it finds skills, and whether it looks in category folders there. */
	readonly skillFolders: readonly string[];
	readonly findsNested: boolean;
	/** How many shots one process can take at once, and in all. */
	readonly shotsPerProcess: number;
	readonly mostShots?: number;
	/** How to get a credential, as a sentence. */
	readonly loginAdvice: string;
	/** It must contact nobody. */
	setUp(context: SetupContext): Promise<Setup>;
	/** Answers one HTTP request in the API's own form. `decide` is called for a shot's request, and for no other. */
	serve(path: string, body: unknown, decide: Decide): Answer | undefined;
};

/** An agent as it was found at launch. */
export type Installed = SetupContext & {
	readonly driver: Driver;
	readonly setup: Setup;
	readonly settings: Settings;
	readonly unsandboxed: string | undefined;
	readonly loopback: LoopbackServer;
};
