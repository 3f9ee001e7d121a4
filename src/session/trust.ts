import {gatewayHost} from '../agents/claude-code/auth/billing.ts';
import {cloudOf, readCredentials, readEnvironment} from '../agents/claude-code/auth/environment.ts';
import type {Arm} from '../core/arm.ts';
import {isSystemError, messageOf, UserError} from '../core/problem.ts';
import {redactKnown} from '../core/redact.ts';
import type {Settings} from '../core/settings.ts';
import {countItems, describeItem, UntrustedError, visible, type TrustItem} from '../core/trust.ts';
import {currentEnv} from '../platform/environment.ts';
import {hookParts, presetHooks} from '../project/hooks/find-hook.ts';
import type {Project} from '../project/project.ts';
import {agentItems, gitItems} from '../project/trust/agent-items.ts';
import {settingItems} from '../project/trust/config-items.ts';
import {namedHookItems} from '../project/trust/hook-items.ts';
import {armItems, variantItems} from '../project/trust/items.ts';
import {isTrustedByClaude, readTrusted, recordTrusted} from '../project/trust/records.ts';
import {tell, type Flags, type Host} from './host.ts';
import type {Opened} from './open-project.ts';

/** A CI job runs the project's code anyway, and has nobody to ask. */
export function withTrustInCi(flags: Flags, hasTerminal: boolean): Flags {
	const isJob = !hasTerminal && /^(?:true|1)$/i.test(currentEnv().CI ?? '');
	return isJob ? {...flags, trust: flags.trust ?? true} : flags;
}

function isTrustGiven({trust}: Settings): boolean {
	return trust || /^(?:1|true)$/i.test(currentEnv().SKILLWATCH_TRUST ?? '');
}

function isAllTrusted(root: string, settings: Settings): boolean {
	return isTrustGiven(settings) || isTrustedByClaude(root);
}

/** Commands that only write files ask nothing about trust, so a `yes` in skillwatch.yaml counts only once it has it. */
export function withTrustedYes(root: string, settings: Settings): Settings {
	const item = settingItems(root, settings).find(({setting}) => setting === 'yes');
	const counts = !item || isAllTrusted(root, settings) || readTrusted({root, user: settings.user}).includes(item.key);
	return counts ? settings : {...settings, yes: false};
}

/** Knows what the user has trusted in one folder, for one command, library call or workbench. */
export class Trust {
	private readonly isTotal: boolean;
	private readonly keys: Set<string>;
	private readonly root: string;

	constructor(private readonly opened: Opened) {
		const {project, settings} = opened;
		this.root = project.options.root;
		this.isTotal = isAllTrusted(this.root, settings);
		this.keys = new Set(isTrustGiven(settings) ? [] : readTrusted(project.options));
	}

	/** All that must be trusted before a session opens, and is not. */
	missingAtStart(): TrustItem[] {
		const {project, settings, namedAgents = [], trustItems = []} = this.opened;
		const {root} = this;
		const {others} = project.options;
		const ofOthers = (): TrustItem[] =>
			(others ? variantItems(root, others) : []).map((item) => ({...item, file: `${item.file} (--with)`}));
		const own = this.missing(() => [
			...this.itemsOf(project),
			...[settings.agent, ...namedAgents].flatMap((agent) => agentItems(root, agent)),
			...gitItems(root),
			...trustItems,
			...settingItems(root, settings),
		]);
		// Claude Code's trust in the project says nothing about another folder.
		return [...own, ...this.missing(ofOthers, isTrustGiven(settings))];
	}

	/** The same for a later reading of the files. */
	missingIn(project: Project): TrustItem[] {
		return this.missing(() => this.itemsOf(project));
	}

	/** Throws an `UntrustedError` unless all of these are trusted. */
	require(find: () => readonly TrustItem[]): void {
		const items = this.missing(find);
		if (items.length > 0) throw new UntrustedError(items);
	}

	readonly checkArm = (arm: Arm): void => {
		const {snapshot} = this.opened.project;
		const place = arm.snapshot.id === snapshot.id ? '' : ` (in ${arm.variant})`;
		this.require(() => armItems(this.root, arm).map((item) => ({...item, file: item.file + visible(place)})));
	};

	/** Returns a warning if the answer could not be stored. It holds for this session anyway. */
	grant(items: readonly TrustItem[]): string | undefined {
		const keys = items.map(({key}) => key).filter((key) => !this.keys.has(key));
		for (const key of keys) this.keys.add(key);
		try {
			if (keys.length > 0) recordTrusted(this.opened.project.options, keys);
			return undefined;
		} catch (error) {
			if (!isSystemError(error)) throw error;
			return `Your answer could not be stored, so you will be asked again: ${messageOf(error)}`;
		}
	}

	/** The rows of a question: what would run, and where the credential would go. */
	describe(items: readonly TrustItem[], {access}: Project = this.opened.project): string[] {
		const {agent, endpoint, passEnv} = this.opened.settings;
		const {provider} = readEnvironment(access, passEnv);
		const place = gatewayHost(provider) ?? cloudOf(provider)?.name ?? 'Anthropic';
		const credential = `Your Claude credential would go to ${place}. A hook or a program could read it.`;
		return [...items.map(describeItem), ...(agent === 'claude' && endpoint === undefined ? [credential] : [])];
	}

	private missing(find: () => readonly TrustItem[], isTotal = this.isTotal): TrustItem[] {
		const items = isTotal ? [] : find().filter(({key}) => !this.keys.has(key));
		// Only the user's own secrets are masked, or a project could hide a command by calling it a token.
		const secrets = items.length > 0 ? readCredentials({env: {}, projectNames: [], helpers: {}}, []) : [];
		const distinct = new Map(items.map((item) => [describeItem(item) + item.key, item]));
		return [...distinct.values()].map((item) => ({...item, text: redactKnown(item.text, secrets)}));
	}

	// What the user has typed as a flag, or keeps in their own folder, is trusted as it is found.
	private itemsOf({snapshot, options, trustItems}: Project): TrustItem[] {
		const {hook, config} = this.opened.settings;
		const isPresetName = (name: string): boolean => presetHooks().hooks.some((preset) => preset.name === name);
		const configured = config?.names.includes('hook') ? hookParts(hook) : [];
		const named = options.hooks.flatMap(hookParts);
		// Whoever types a preset's name does not mean a folder of the project that has taken it.
		const typed = named.filter((name) => !configured.includes(name) && !isPresetName(name));
		for (const {key} of typed.flatMap((name) => namedHookItems(snapshot, name))) this.keys.add(key);
		const ofVariant = variantItems(this.root, snapshot);
		// Stored, so that the user's earlier variants can be compared in a later session.
		if (options.user) this.grant(ofVariant);
		return [...ofVariant, ...named.flatMap((name) => namedHookItems(snapshot, name)), ...trustItems];
	}
}

/** Asks about these items. Anything but a yes ends the command. */
export async function askForTrust(trust: Trust, items: readonly TrustItem[], host: Host): Promise<void> {
	if (items.length === 0) return;
	const list = ['This project needs your trust, because of:', ...trust.describe(items).map((row) => `  ${row}`)];
	if (!host.confirm) {
		const advice =
			'Nothing of it was run. If you trust it, run this once in a terminal, or add --trust (in the library, trust: true).';
		throw new UserError([...list, advice].join('\n'), {code: 'UNTRUSTED'});
	}
	tell(host, list.join('\n'));
	if (!(await host.confirm(`Trust this folder, with ${countItems(items)}?`)))
		throw new UserError('Nothing of it was run. "skillwatch check" works without trust.', {code: 'UNTRUSTED'});
	const warning = trust.grant(items);
	if (warning) tell(host, warning, 'warning');
}

/** The trust of a project that may be used, after a question if it needs one. */
export async function requireTrust(opened: Opened, host: Host): Promise<Trust> {
	const trust = new Trust(opened);
	await askForTrust(trust, trust.missingAtStart(), host);
	return trust;
}
