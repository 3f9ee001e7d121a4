import {join} from 'node:path';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import type {StagedFile} from '../../core/staging.ts';
import type {Mounts, Workspace} from '../../sandbox/sandbox.ts';
import type {Binary} from '../driver/driver.ts';
import {JsonRpc, type Incoming} from '../driver/json-rpc.ts';
import type {AgentCommand} from '../shared/agent-process.ts';
import {generatedFile} from '../shared/staged-files.ts';
import type {Variables} from '../shared/variables.ts';
import {toToml, toTomlValue, type Table} from './toml.ts';

// Starting `codex app-server`. It gets a home inside the workspace, because it writes databases, logs and skills there.
/** Stands in for CODEX_HOME, relative to the workspace's root. */
export const scratchHome = 'codex';

export type Start = {
	readonly env: Variables;
	readonly mounts: Mounts;
	/** Settings that outrank config.toml, by dotted key. Other users can see them, so they hold no credential. */
	readonly overrides?: Table;
};

export function configFile(config: Table): StagedFile {
	return generatedFile(`${scratchHome}/config.toml`, toToml(config));
}

/** A link in the scratch home to an entry of the user's own. */
export function linkTo(userHome: string, name: string): StagedFile {
	return {...generatedFile(`${scratchHome}/${name}`, ''), hash: 'link', link: join(userHome, name)};
}

export function commandOf(
	{path, folders}: Binary,
	{root}: Workspace,
	args: readonly string[],
	{env, mounts: {writable, readOnly = []}, overrides = {}}: Start,
): AgentCommand {
	// Another HOME hides ~/.agents/skills, and the shell's profile.
	const home = join(root, 'home');
	const settings = Object.entries(overrides).filter(([, value]) => value !== undefined);
	return {
		program: path,
		args: [...args, ...settings.flatMap(([key, value]) => ['-c', `${key}=${toTomlValue(value)}`])],
		env: {HOME: home, ...env, CODEX_HOME: join(root, scratchHome), NO_COLOR: '1'},
		folder: workFolder,
		mounts: {writable, readOnly: [...folders, ...readOnly]},
	};
}

// What a running Codex says that it has loaded.
const skillsSchema = z.object({
	skills: z.array(
		z.object({name: z.string(), description: z.string(), path: z.string(), scope: z.string(), enabled: z.boolean()}),
	),
	errors: z.array(z.object({path: z.string(), message: z.string()})),
});
const hookSchema = z.object({
	key: z.string(),
	eventName: z.string(),
	source: z.string(),
	currentHash: z.string(),
	enabled: z.boolean(),
	isManaged: z.boolean(),
});

const featuresSchema = z.object({data: z.array(z.object({name: z.string(), enabled: z.boolean()}))});

export type LoadedSkills = z.infer<typeof skillsSchema>;
export type Hook = z.infer<typeof hookSchema>;

/** A `codex app-server` that runs in `cwd`. */
export class AppServer extends JsonRpc {
	readonly cwd: string;

	constructor(workspace: Workspace, command: AgentCommand, onMessage: (message: Incoming) => void = () => {}) {
		super(workspace, command, onMessage);
		this.cwd = join(workspace.root, workFolder);
	}

	async initialize(): Promise<void> {
		await this.request('initialize', {
			clientInfo: {name: 'skillwatch', version: '1'},
			capabilities: {experimentalApi: true},
		});
		this.notify('initialized');
	}

	/** It also makes Codex read the files again. Without that, new threads keep the old descriptions. */
	async listSkills(): Promise<LoadedSkills> {
		const result = await this.request('skills/list', {cwds: [this.cwd], forceReload: true});
		return z.object({data: z.tuple([skillsSchema])}).parse(result).data[0];
	}

	async listHooks(): Promise<Hook[]> {
		const result = await this.request('hooks/list', {cwds: [this.cwd]});
		return z.object({data: z.tuple([z.object({hooks: z.array(hookSchema)})])}).parse(result).data[0].hooks;
	}

	async isFeatureOn(feature: string): Promise<boolean> {
		const {data} = featuresSchema.parse(await this.request('experimentalFeature/list', {limit: 1000}));
		return data.some(({name, enabled}) => name === feature && enabled);
	}
}
