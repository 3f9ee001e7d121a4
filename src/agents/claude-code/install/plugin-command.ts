import {posix} from 'node:path';
import * as z from 'zod';
import type {Distribution, InstallProblem} from '../../../core/install.ts';
import {unique} from '../../../core/lists.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {StagedFile} from '../../../core/staging.ts';
import {parseJson} from '../../../core/text.ts';
import {parseClaudeJson} from '../../../project/files/json-file.ts';
import {manifestPath} from '../../../project/skills/plugin.ts';
import {runIn, type Workspace} from '../../../sandbox/sandbox.ts';
import {generatedJson} from '../../shared/staged-files.ts';
import {loopbackVariables} from '../auth/environment.ts';
import {complaintsSchema, type Complaint} from './observation.ts';
import {testVariables, type Tester} from './test-session.ts';

const validatedSchema = z.object({
	file: z.string(),
	type: z.string().catch(''),
	errors: complaintsSchema,
	warnings: complaintsSchema,
});
const validationSchema = z.object({
	manifest: validatedSchema.nullish().catch(undefined),
	contents: z.array(validatedSchema).catch([]),
});

const mostValidations = 5;

/** `claude plugin …` on the copy of a project. */
export class PluginCommand {
	private readonly project: string;

	constructor(
		private readonly tester: Tester,
		private readonly workspace: Workspace,
	) {
		this.project = posix.join(workspace.root, workFolder);
	}

	// It starts outside the project, so that it does not read the project's settings.
	private async run(...args: string[]): Promise<{ok: boolean; stdout: string; stderr: string}> {
		const {program, loopback, timeoutMs} = this.tester;
		const route = loopback.route();
		const env = {...testVariables(this.tester, this.workspace), ...loopbackVariables(route.url, false)};
		const done = await runIn(this.workspace, {program, args: ['plugin', ...args], env, folder: '.'}, timeoutMs);
		route.close();
		return done.ok || done.stdout + done.stderr !== '' ? done : Promise.reject(new Error(`claude ${done.how}`));
	}

	/** Returns why that failed, if it did. A crash is no fault of the marketplace, and throws. */
	async addMarketplace(): Promise<string | undefined> {
		const {ok, stdout, stderr} = await this.run('marketplace', 'add', this.project);
		const [, reason] =
			/(?:Failed to add marketplace:|✘)(?!.*Failed to add marketplace:)([^]*)/.exec(stdout + stderr) ?? [];
		if (!ok && reason === undefined) throw new Error(stderr || stdout);
		return ok ? undefined : reason;
	}

	private async validate(folder: string): Promise<Complaint[]> {
		const {stdout} = await this.run('validate', '--json', folder);
		const {manifest, contents = []} = validationSchema.safeParse(parseJson(stdout)).data ?? {};
		// A hook that is ignored is only a warning there.
		return [...(manifest ? [manifest] : []), ...contents].flatMap(({file, type, errors, warnings}) =>
			type === 'hooks'
				? [...errors, ...warnings].map(({message}) => ({file, message}))
				: errors.map((error) => ({...error, file})),
		);
	}

	/** Asks `plugin validate` about the files with these errors. `staged` is what the workspace holds. */
	async findReasons(
		errors: readonly InstallProblem[],
		{plugins, marketplace, settings, files}: Distribution,
		staged: readonly StagedFile[],
	): Promise<Complaint[]> {
		const failed = plugins.filter(({name, folder}) =>
			errors.some(
				({file, skills = []}) => file.startsWith(`${folder}/`) || folder === '' || skills[0]?.startsWith(`${name}:`),
			),
		);
		const folders = unique([...(marketplace ? [''] : []), ...failed.map(({folder}) => folder)]).slice(
			0,
			mostValidations,
		);
		// A settings file cannot be validated, but its hooks can, as those of a plugin.
		const hooked = files
			.filter(({origin}) => Object.values(settings).includes(origin) && errors.some(({file}) => file === origin))
			.map(({origin, content}, index) => ({
				origin,
				folder: `hooks-${index}`,
				hooks: parseClaudeJson(content, '').value.hooks,
			}));
		const wrappers = hooked.flatMap(({folder, hooks}) => [
			generatedJson(`${folder}/${manifestPath}`, {name: folder}),
			generatedJson(`${folder}/hooks/hooks.json`, {hooks}),
		]);
		await this.workspace.put([...staged, ...wrappers]);
		const asked = [
			...folders.map((folder) => this.validate(posix.join(this.project, folder))),
			...hooked.map(async ({origin, folder}) =>
				(await this.validate(posix.join(this.workspace.root, folder))).map(({message}) => ({message, file: origin})),
			),
		];
		return (await Promise.all(asked)).flat();
	}
}
