// Why a marketplace or a plugin does not load.
import {posix} from 'node:path';
import type {DistributedPlugin, InstallProblem, MarketplaceEntry} from '../../../core/install.ts';
import {asObject} from '../../../project/files/json-file.ts';
import {manifestPath} from '../../../project/skills/plugin.ts';
import {errorAt, hookNotLoaded} from './explain-settings.ts';
import {hasFile, pathIn, quote, valuesOf, type Complaint, type Evidence} from './observation.ts';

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

export function explainPlugins(evidence: Evidence): InstallProblem[] {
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
