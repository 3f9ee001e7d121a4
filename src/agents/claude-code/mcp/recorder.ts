import {mkdirSync, mkdtempSync, rmSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {hashOf} from '../../../core/hash.ts';
import {memo} from '../../../core/memo.ts';
import {messageOf} from '../../../core/problem.ts';
import type {Snapshot, SnapshotFile} from '../../../core/snapshot.ts';
import {toStaged, type Recording, type StagedServers} from '../../../core/staging.ts';
import {visible} from '../../../core/trust.ts';
import {sharedController} from '../../../platform/abort.ts';
import {currentEnv, temporaryFolder} from '../../../platform/environment.ts';
import {cleanUpOnExit} from '../../../platform/exit-cleanup.ts';
import {isAllowed, serversOf, type Server} from '../../../project/context/servers.ts';
import type {Project} from '../../../project/project.ts';
import {applyChanges} from '../../../sandbox/folder.ts';
import {filesKey} from '../../staged-files.ts';
import type {Policy} from '../auth/policy.ts';
import {record} from './record.ts';

type Answer = ReturnType<typeof record>;

const modelCredential = /^(?:ANTHROPIC_|CLAUDE_CODE_OAUTH_)/;

function folderOf({plugins}: Snapshot, {plugin}: Server): string | undefined {
	return plugins.find(({name}) => name === plugin?.name)?.folder;
}

function pluginFiles(snapshot: Snapshot, server: Server): SnapshotFile[] {
	const folder = folderOf(snapshot, server);
	return snapshot.files.filter(({path}) => folder !== undefined && path.startsWith(`${folder}/`));
}

// A save of a skill or of documentation does not start the server again.
function codeKey(snapshot: Snapshot, server: Server): string {
	return filesKey(pluginFiles(snapshot, server).filter(({role, path}) => role === 'plugin' && !path.endsWith('.md')));
}

/** Asks each MCP server once, and again only when its configuration or its plugin's code changes. */
export class ServerRecorder {
	private readonly answers = new Map<string, Answer>();
	private readonly reasons = new Map<string, string>();
	private readonly closing = sharedController();

	/** Nothing starts until `record` is called, which is after the arm has been trusted. */
	stage(snapshot: Snapshot, project: Project, policy: Policy): StagedServers | undefined {
		const all = serversOf(snapshot);
		const disabled = all.length > 0 ? project.disabledServers() : [];
		const servers = all
			.filter((server) => !disabled.includes(server.name) && isAllowed(server, policy))
			.map((server) => ({server, key: hashOf(server, codeKey(snapshot, server), project.access.env)}));
		if (servers.length === 0) return undefined;
		const recordOne = async (server: Server, key: string): Promise<[string, Recording][]> => {
			const answer = await memo(this.answers, key, () => this.ask(server, snapshot, project).catch(messageOf));
			if (typeof answer !== 'string') return [[server.name, answer]];
			this.reasons.set(key, answer);
			return [];
		};
		return {
			key: hashOf(servers.map(({key}) => key)),
			names: servers.map(({server}) => server.name),
			record: async () => new Map((await Promise.all(servers.map(({server, key}) => recordOne(server, key)))).flat()),
			failures: () =>
				servers.flatMap(({server: {name}, key}) => {
					const reason = this.reasons.get(key);
					return reason === undefined ? [] : [{name: visible(name), reason}];
				}),
		};
	}

	private async ask(server: Server, snapshot: Snapshot, {options: {root}, access, snapshot: today}: Project): Answer {
		const scratch = mkdtempSync(join(temporaryFolder(), 'skillwatch-mcp-'));
		const remove = (): void => rmSync(scratch, {recursive: true, force: true});
		const cancel = cleanUpOnExit(remove);
		try {
			// Another version of a plugin is asked in a copy of its own code.
			const isCopy = codeKey(snapshot, server) !== codeKey(today, server);
			if (isCopy) applyChanges(scratch, {remove: [], write: pluginFiles(snapshot, server).map(toStaged)});
			const data = join(scratch, 'data');
			mkdirSync(data);
			const own = Object.entries({...currentEnv(), ...access.env}).flatMap(([name, value]): [string, string][] =>
				value === undefined || modelCredential.test(name) ? [] : [[name, value]],
			);
			const ofPlugin = server.plugin && {
				CLAUDE_PLUGIN_ROOT: isCopy
					? join(scratch, folderOf(snapshot, server) ?? '')
					: resolve(root, server.plugin.origin),
				CLAUDE_PLUGIN_DATA: data,
			};
			const env = {...Object.fromEntries(own), CLAUDE_PROJECT_DIR: root, ...ofPlugin};
			return await record(server.config, {cwd: root, env, signal: this.closing.signal});
		} finally {
			cancel();
			remove();
		}
	}

	async close(): Promise<void> {
		this.closing.abort();
		await Promise.allSettled(this.answers.values());
	}
}
