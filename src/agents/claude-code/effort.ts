import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {memo} from '../../core/memo.ts';
import type {RunConfig} from '../../core/runner.ts';
import {workFolder} from '../../core/snapshot.ts';
import type {StagedFile} from '../../core/staging.ts';
import {pickKeys} from '../../project/claude-settings.ts';
import {generatedJson} from '../staged-files.ts';
import {loopbackVariables, type Variables} from './auth/environment.ts';
import type {Connection} from './connect.ts';
import {withIdleClaude} from './protocol/idle-claude.ts';
import {effortKeys} from './staging/session.ts';
import {stateFile, userConfigFolder} from './staging/user-config.ts';

const appliedSchema = z.object({applied: z.object({effort: z.string().nullish()})});

/**
 * A shot does not load the user's settings. Which of their effort keys holds for a model changes between versions, so a
 * `claude` that has only those keys is asked.
 */
export class EffortLookup {
	private readonly known = new Map<string, Promise<string | undefined>>();

	constructor(
		private readonly connection: Connection,
		private readonly userConfig: readonly StagedFile[],
	) {}

	/** Undefined where the user has chosen none. */
	async ask(
		{session, staging}: Pick<RunConfig, 'session' | 'staging'>,
		model: string,
		base: Variables,
		timeoutMs: number,
	): Promise<string | undefined> {
		const settings = pickKeys(session?.settings ?? {}, effortKeys);
		if (Object.keys(settings).length === 0) return undefined;
		const own = staging.files.filter(({path}) => path === `${workFolder}/.claude/settings.json`);
		const key = hashOf(
			model,
			settings,
			own.map(({hash}) => hash),
		);
		const state = this.userConfig.filter(({path}) => path === stateFile);
		const files = [...state, ...own, generatedJson(`${userConfigFolder}/settings.json`, settings)];
		return memo(this.known, key, async () => {
			const {binary, local, loopback} = this.connection;
			const route = loopback.route();
			const env = {...base, ...loopbackVariables(route.url, true)};
			const command = {program: binary.path, env, files, settings: {model}, sources: 'user,project'};
			const answer = withIdleClaude(local, command, (claude) => claude.control('get_settings', timeoutMs));
			return appliedSchema.parse(await answer.finally(() => route.close())).applied.effort ?? undefined;
		});
	}
}
