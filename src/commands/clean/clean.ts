import {readdirSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {readCredentials} from '../../agents/claude-code/auth/environment.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {count} from '../../core/text.ts';
import {findDestination, requireUnmoved} from '../../project/edit/write-file.ts';
import {isFolder, statOf} from '../../project/files/disk.ts';
import {readPrivateValues} from '../../project/files/private-values.ts';
import {readProject} from '../../project/project.ts';
import {explain, findByLabels, openService, ownLabels, remove} from '../../sandbox/daytona/service.ts';
import {slotsFolder, sweepSlots} from '../../sandbox/slots.ts';
import {requireYes, tell, type Flags, type Host} from '../../session/host.ts';
import {readOptions} from '../../session/open-project.ts';
import {protectStores} from '../../store/purge.ts';
import {checkFormat, storeFolder} from '../../store/store-folder.ts';
import type {Outcome} from '../definition.ts';
import {commands} from '../table.ts';

const dayMs = 86_400_000;

async function cleanDaytona(): Promise<{name: string; state?: string}[]> {
	try {
		const handles = await findByLabels(await openService(), ownLabels());
		const found = handles.map(({name, state}) => ({name, state}));
		await Promise.all(handles.map(remove));
		return found;
	} catch (error) {
		throw explain(error);
	}
}

async function cleanResults(root: string, days: number, yes: boolean, host: Host): Promise<string[]> {
	checkFormat(storeFolder(root));
	const folder = join(storeFolder(root), 'shots');
	const old = (isFolder(folder) ? readdirSync(folder) : [])
		.map((name) => join(folder, name))
		.filter((path) => (statOf(path)?.mtimeMs ?? 0) <= Date.now() - days * dayMs);
	if (old.length === 0) return [];
	tell(host, `${count(old.length, 'setup has', 'setups have')} no shot newer than ${count(days, 'day')}.`);
	const destination = findDestination(root, folder);
	await requireYes(host, yes, `Remove their stored shots from ${destination.label}?`, 'Nothing was removed.');
	requireUnmoved([destination]);
	for (const path of old) rmSync(path, {force: true});
	return old;
}

/** Removes what earlier runs have left. */
export async function cleanAction(flags: Flags, host: Host): Promise<Outcome> {
	const {results: days} = parseFlags(commands.clean.options, flags);
	const {options, settings} = readOptions(flags);
	const results = days === undefined ? [] : await cleanResults(options.root, days, settings.yes, host);
	const {access, snapshot} = readProject(options);
	const data = {
		secrets: readCredentials(access, settings.passEnv),
		privateValues: readPrivateValues(options.root, snapshot),
	};
	protectStores(options.root, data, (message) => tell(host, message, 'warning'));
	const folders = sweepSlots(slotsFolder(options.root));
	const sandboxes = settings.sandbox === 'daytona' || process.env.DAYTONA_API_KEY ? await cleanDaytona() : [];
	const removed = [...sandboxes.map(({name, state}) => `Daytona sandbox ${name} (${state})`), ...folders, ...results];
	if (removed.length === 0) tell(host, 'Nothing to remove.');
	return {
		settings,
		toJson: () => ({sandboxes, folders, results}),
		toText: () => removed.map((what) => [`Removed ${what}`]),
	};
}
