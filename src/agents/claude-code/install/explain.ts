import {posix} from 'node:path';
import * as z from 'zod';
import {promptEvents, type HookConfig} from '../../../core/hook-config.ts';
import type {DistributedPlugin, InstallProblem, MarketplaceEntry} from '../../../core/install.ts';
import {groupBy} from '../../../core/lists.ts';
import {bareName} from '../../../core/names.ts';
import {fileTextOf, type Skill} from '../../../core/snapshot.ts';
import {lineAt} from '../../../core/text.ts';
import {asObject} from '../../../project/files/json-file.ts';
import {manifestPath} from '../../../project/skills/plugin.ts';
import {hasFile, lineOf, pathIn, quote, valuesOf, type Complaint, type Evidence, type Scope} from './observation.ts';
import {markOf, settingsPaths} from './project-copy.ts';

/** The place of an error in a JSON value. */
function errorAt(evidence: Evidence, file: string, path?: string): Pick<InstallProblem, 'severity' | 'file' | 'line'> {
	return {severity: 'error', file, line: lineOf(evidence, file, path)};
}

/** For a file in which Claude Code has found fewer prompt hooks than are written. */
function hookNotLoaded(evidence: Evidence, {file, hooks}: HookConfig, loaded: number): InstallProblem {
	const which = loaded === 0 ? 'its prompt hooks' : `${hooks.length - loaded} of its prompt hooks`;
	const reasons = evidence.seen.reasons.filter((one) => one.file === file);
	const reason = reasons.find(({message}) => promptEvents.some((event) => message.includes(event))) ?? reasons[0];
	const advice = reason ? `${quote(reason)} Fix that entry.` : 'Run "claude doctor" to see which field is wrong.';
	return {
		id: 'hook-not-loaded',
		...errorAt(evidence, file, pathIn(reason) ?? `hooks.${hooks[0]?.event}`),
		message: `Claude Code does not load ${which}. ${advice}`,
		lacks: 'hooks',
	};
}

function explainSettings(evidence: Evidence, scope: Scope): InstallProblem[] {
	const {seen, snapshot, distribution} = evidence;
	const file = distribution.settings[scope];
	// A syntax error is reported where the file is read, and nothing of such a file is staged.
	if (file === undefined || !seen.settings || Object.keys(valuesOf(evidence, file)).length === 0) return [];
	const wiring = snapshot.wirings.find((own) => own.file === file && own.hooks.length > 0);
	const read = seen.settings.find((source) => source.scope === scope);
	if (read) return wiring && read.hooks < wiring.hooks.length ? [hookNotLoaded(evidence, wiring, read.hooks)] : [];

	const errors = seen.settingsErrors.filter((error) =>
		error.file?.endsWith(`/${posix.basename(settingsPaths[scope])}`),
	);
	const shapesListing = snapshot.settings.some((own) => own.file === file);
	// The most specific complaint comes last among those about one value.
	const [first, ...others] = errors.filter(({path}) => !errors.some((other) => other.path?.startsWith(`${path}.`)));
	const more = others.length > 0 ? ` Also: ${others.slice(0, 3).map(quote).join(' ')}` : '';
	const effect = `Claude Code skips this whole file${wiring ? ', so its hooks never run' : ''}.`;
	const advice = first
		? `${quote(first)}${more} Fix or remove the value.`
		: 'Run "claude doctor" there to see which value is wrong.';
	const lacks = shapesListing ? 'settings' : wiring && 'hooks';
	return [{id: 'settings-rejected', ...errorAt(evidence, file, first?.path), message: `${effect} ${advice}`, lacks}];
}

/** A plugin as it was asked for: by an entry of the marketplace, by its folder, or both. */
type Wanted = {readonly name: string; readonly plugin?: DistributedPlugin; readonly entry?: MarketplaceEntry};

/** The test has no result for these skills, which is no evidence against them. */
export function untested(file: string, reason: string, skills?: string[]): InstallProblem {
	const message = `it could not be tested whether a real session loads this project: ${reason.replace(/\.$/, '')}.`;
	return {id: 'install-untested', severity: 'warning', file, message, skills};
}

function skillsOf({snapshot}: Evidence, plugins: readonly {readonly name: string}[]): string[] {
	return snapshot.skills
		.map(({name}) => name)
		.filter((skill) => plugins.some(({name}) => skill.startsWith(`${name}:`)));
}

// A company may forbid marketplaces, and Anthropic's own names are accepted only from its repositories.
function isNotTheProjectsFault(evidence: Evidence, file: string, error: string): boolean {
	const isAnthropic = /anthropic/i.test(JSON.stringify(asObject(valuesOf(evidence, file).owner) ?? {}));
	const hasPolicy = Object.keys(evidence.policy).some((key) => key.endsWith('Marketplaces'));
	return (hasPolicy && /policy/i.test(error)) || (isAnthropic && /reserved/i.test(error));
}

function explainMarketplace(evidence: Evidence, file: string, error: string): InstallProblem {
	const skills = skillsOf(evidence, evidence.distribution.plugins);
	if (isNotTheProjectsFault(evidence, file, error)) return untested(file, error, skills);
	const reason = evidence.seen.reasons.find((one) => one.file === file && !/^plugins\W\d/.test(one.path ?? ''));
	return {
		id: 'marketplace-rejected',
		...errorAt(evidence, file, reason?.path),
		message: `Claude Code cannot add this marketplace, so nobody can install its plugins. ${quote(reason ?? {message: error})} Fix that, and confirm with "claude plugin validate .".`,
		skills,
	};
}

function isAbout({plugin: named = '', message}: Complaint, {name, plugin}: Wanted): boolean {
	const names = [name, plugin?.name, posix.basename(plugin?.folder ?? '')];
	return names.includes(named.replace(/@.*/, '')) || (!!plugin?.folder && message.includes(`${plugin.folder}/`));
}

function findReason(evidence: Evidence, wanted: Wanted): Partial<Complaint> & {file: string; at?: string} {
	const {seen, distribution} = evidence;
	const {plugin, entry} = wanted;
	const manifest = posix.join(plugin?.folder ?? '', manifestPath);
	const place =
		entry && distribution.marketplace
			? {file: distribution.marketplace.file, path: `plugins.${entry.index}`}
			: {file: manifest};
	const ofEntry = seen.reasons.filter(
		({file, path = ''}) => file === place.file && entry && new RegExp(`^plugins\\W${entry.index}\\b`).test(path),
	);
	const inManifest = [
		...seen.reasons.filter(({file}) => plugin && file === manifest),
		...ofEntry.flatMap(({path = '', message}) =>
			path.includes('→') ? [{message, path: path.replace(/.*→ /, '')}] : [],
		),
	];
	if (inManifest[0] && hasFile(evidence, manifest)) return {...inManifest[0], file: manifest};
	if (ofEntry[0]) return {...ofEntry[0], file: place.file};
	const folder = posix.join(plugin?.folder ?? '', 'hooks/');
	const inHooks = seen.reasons.find(
		({file, message}) => plugin && file?.startsWith(folder) && !/entry ignored/.test(message),
	);
	if (inHooks?.file) return {...inHooks, file: inHooks.file};
	const inSession = seen.pluginErrors.find((complaint) => isAbout(complaint, wanted))?.message;
	const noFolder = entry && !entry.hasFolder ? 'Its "source" is not a folder of this repository' : undefined;
	const inCall = seen.calls.find(({name}) => name.startsWith(`${plugin?.name}:`))?.error;
	return {file: place.file, at: place.path, message: inSession ?? noFolder ?? /\(([^()]+)\)/.exec(inCall ?? '')?.[1]};
}

function explainFailure(evidence: Evidence, wanted: Wanted): InstallProblem {
	const {name, plugin} = wanted;
	const found = findReason(evidence, wanted);
	const {file, path, message} = found;
	const skills = skillsOf(evidence, [plugin ?? wanted]);
	if (plugin?.needs) return untested(file, `the plugin ${name} needs ${plugin.needs}, which is not downloaded`, skills);
	const reason = message === undefined ? '' : ` ${quote({path, message})}`;
	const folder = file === evidence.distribution.marketplace?.file ? '.' : plugin?.folder || '.';
	return {
		id: 'plugin-not-loaded',
		...errorAt(evidence, file, pathIn(found) ?? found.at),
		message: `Claude Code does not load the plugin ${name}.${reason} Fix that, and confirm with "claude plugin validate ${folder}".`,
		skills,
		plugin: (plugin ?? wanted).name,
	};
}

function explainLoaded(evidence: Evidence, wanted: Wanted, id: string): InstallProblem[] {
	const {seen, snapshot} = evidence;
	const {plugin} = wanted;
	const errors = seen.pluginErrors.filter((error) => isAbout(error, wanted));
	const wirings = snapshot.plugins.find(({name}) => name === plugin?.name)?.wirings ?? [];
	const hooks = wirings.flatMap((wiring) => wiring.hooks);
	// Managed settings that forbid hooks are reported with the setup.
	const listed =
		evidence.policy.allowManagedHooksOnly || evidence.policy.disableAllHooks ? undefined : seen.pluginHooks;
	const loaded = listed?.filter((owner) => owner === id).length ?? hooks.length;
	const wiring = wirings.find((one) => one.hooks.length > 0);
	const distinct = new Set(hooks.map((hook) => JSON.stringify(hook))).size;
	const lost = wiring && loaded < distinct ? [hookNotLoaded(evidence, {...wiring, hooks}, loaded)] : [];
	const others = errors.filter((error) => lost.length === 0 || !/hook/i.test(error.message));
	const manifest = posix.join(plugin?.folder ?? '', manifestPath);
	const file = hasFile(evidence, manifest) ? manifest : (evidence.distribution.marketplace?.file ?? manifest);
	const messages = others.map((error) => `Claude Code reports an error for the plugin ${wanted.name}: ${quote(error)}`);
	return [
		...lost,
		...messages.map((message): InstallProblem => ({id: 'plugin-error', severity: 'warning', file, message})),
	];
}

function findUnlisted({distribution: {marketplace, plugins}}: Evidence): InstallProblem[] {
	// An entry with a remote source may well be this repository.
	const isListed = ({name, entry, folder}: DistributedPlugin): boolean =>
		entry !== undefined || !!marketplace?.entries.some((one) => one.name === name || (folder === '' && !one.isLocal));
	if (!marketplace) return [];
	return plugins
		.filter((plugin) => !isListed(plugin))
		.map(({name, folder}) => ({
			id: 'not-in-marketplace',
			severity: 'warning',
			file: marketplace.file,
			message: `does not list the plugin ${name}, so nobody can install it from here. Add {"name": "${name}", "source": "./${folder}"} to "plugins".`,
		}));
}

function explainPlugins(evidence: Evidence): InstallProblem[] {
	const {seen, distribution} = evidence;
	const {marketplace, plugins} = distribution;
	if (marketplace && seen.marketplaceError !== undefined)
		return [explainMarketplace(evidence, marketplace.file, seen.marketplaceError)];
	const fromEntries = (marketplace?.entries ?? [])
		.filter(({isLocal}) => isLocal)
		.map((entry): Wanted => ({name: entry.name, entry, plugin: plugins.find((one) => one.entry === entry.name)}));
	const fromFolders = plugins.filter(({entry}) => entry === undefined).map((plugin) => ({name: plugin.name, plugin}));
	const problems = [...fromEntries, ...fromFolders].flatMap((wanted: Wanted) => {
		const id = `${wanted.name}@${wanted.entry ? marketplace?.name : 'inline'}`;
		const isLoaded = seen.plugins.some(({source}) => source === id);
		return isLoaded ? explainLoaded(evidence, wanted, id) : [explainFailure(evidence, wanted)];
	});
	return [...problems, ...findUnlisted(evidence)];
}

const denySchema = z.object({deny: z.array(z.unknown())});
// A real session would ask its user, who can say yes.
const asksUser = /^Execute skill|haven't granted|requires approval|needs approval/;

// Claude Code does not say which rule it was, so the likeliest is named.
function explainDenial(evidence: Evidence, {name, aliases}: Skill): InstallProblem {
	const {shared, local} = evidence.distribution.settings;
	const rules = [local, shared].flatMap((file) => {
		const deny = denySchema.safeParse(file && valuesOf(evidence, file).permissions).data?.deny ?? [];
		return deny.flatMap((rule, index) =>
			file && typeof rule === 'string' && /^(?:Skill\b|\*$)/.test(rule) ? [{file, rule, index}] : [],
		);
	});
	const names = [name, ...aliases].flatMap((one) => [one, bareName(one)]);
	const covers = (rule: string): boolean => {
		const [, target = '', wildcard] = /\(\/?(.*?)([: ]?\*)?\)$/.exec(rule) ?? [];
		return target === '' || names.some((one) => (wildcard ? one.startsWith(target) : one === target));
	};
	const found =
		rules.find(({rule}) => covers(rule)) ?? (asObject(evidence.policy.permissions)?.deny ? undefined : rules[0]);
	const effect = evidence.seen.hasSkillTool ? 'blocks the call' : 'removes the Skill tool and the listing';
	const elsewhere = `a setting ${effect}. Look in your managed settings, and at "env" and "agent" in the project's.`;
	if (!found) return {id: 'skill-denied', severity: 'error', file: '.', message: elsewhere};
	const message = `the deny rule "${found.rule}" ${effect}. Remove it from permissions.deny.`;
	return {id: 'skill-denied', ...errorAt(evidence, found.file, `permissions.deny.${found.index}`), message};
}

function explainSkill(evidence: Evidence, skill: Skill): InstallProblem | undefined {
	const {seen, snapshot, distribution} = evidence;
	const {name, file} = skill;
	const {error, loaded} = seen.calls.find((call) => call.name === name) ?? {};
	const place = {severity: 'error', file, line: 1} as const;
	if (!seen.hasSkillTool || /blocked by permission|has been denied/.test(error ?? ''))
		return explainDenial(evidence, skill);
	if (!seen.listed.includes(name)) {
		const fix = distribution.misplaced.find((one) => one.file === file)?.fix;
		const said = `${error ? `A call gives "${error}". ` : ''}Check the paths in the plugin's manifest, and "env" in the settings.`;
		const message = `Claude Code does not list ${name} in a real session. ${fix ?? said}`;
		return {id: 'skill-not-listed', ...place, message};
	}
	if (asksUser.test(error ?? '')) {
		const message = 'a permission rule makes Claude Code ask before it loads a skill, so "claude -p" does not load it.';
		return {id: 'needs-consent', severity: 'note', file: distribution.settings.shared ?? '.', message};
	}
	if (error !== undefined) return {id: 'skill-call-fails', ...place, message: `a call of ${name} fails: "${error}"`};
	if (seen.marks.includes(markOf(file))) return undefined;
	const other = snapshot.files.find(({origin}) => markOf(origin) === loaded)?.origin;
	const message =
		other === undefined
			? `a call of ${name} loads a built-in skill or command instead of this file. Rename yours.`
			: `a call of ${name} loads ${other} instead of this file. Remove or rename one of the two.`;
	return {id: 'skill-replaced', ...place, message};
}

function explainCommands({seen, snapshot}: Evidence): InstallProblem[] {
	return seen.commandCalls.flatMap(({name, error = ''}): InstallProblem[] => {
		const skill = snapshot.skills.find((one) => one.name === name);
		const [, command, reason = ''] = /permission check failed for pattern "(.*?)": (.*?\.(?= |$)|.*)/.exec(error) ?? [];
		if (!skill || command === undefined) return [];
		const text = fileTextOf(snapshot, skill);
		const line = lineAt(text, Math.max(0, text.indexOf(command), text.indexOf('```!')));
		const message = `fails to load unless ${command} is allowed (${reason.replace(/\.$/, '')}). Add the command to "allowed-tools" in the frontmatter, or remove it.`;
		return [{id: 'inline-command', severity: 'warning', file: skill.file, line, message}];
	});
}

/** What would keep this project from working for its users, each with its file and its fix. */
export function explainInstall(evidence: Evidence): InstallProblem[] {
	const ofPlugins = explainPlugins(evidence);
	const explained = new Set(ofPlugins.flatMap(({skills = []}) => skills));
	const ofSkills = evidence.snapshot.skills
		.filter(({name, hidden}) => (!hidden || evidence.seen.listed.includes(name)) && !explained.has(name))
		.flatMap((skill) => {
			const problem = explainSkill(evidence, skill);
			return problem ? [{problem, name: skill.name}] : [];
		});
	const merged = [...groupBy(ofSkills, ({problem}) => [JSON.stringify(problem)]).values()].flatMap((same) =>
		same.slice(0, 1).map(({problem}) => ({...problem, skills: same.map(({name}) => name)})),
	);
	const ofSettings = [...explainSettings(evidence, 'shared'), ...explainSettings(evidence, 'local')];
	return [...ofPlugins, ...ofSettings, ...merged, ...explainCommands(evidence)];
}
