import {posix} from 'node:path';
import * as z from 'zod';
import type {InstallProblem} from '../../../core/install.ts';
import {unique} from '../../../core/lists.ts';
import {parseJson} from '../../../core/text.ts';
import {parseClaudeJson} from '../../../project/files/json-file.ts';
import {manifestPath} from '../../../project/skills/plugin.ts';
import {runIn, type Finished} from '../../../sandbox/sandbox.ts';
import {generatedJson} from '../../shared/staged-files.ts';
import {loopbackVariables} from '../auth/environment.ts';
import {openRoute} from '../loopback.ts';
import {complaintsSchema, type Complaint} from './observation.ts';
import {testVariables, type TestRun} from './test-session.ts';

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

// It starts outside the project, so that it does not read the project's settings.
async function runPlugin(run: TestRun, ...args: string[]): Promise<Finished> {
	const {binary, loopback} = run.connection;
	const route = openRoute(loopback);
	const env = {...testVariables(run), ...loopbackVariables(route.url, false)};
	const command = {program: binary.path, args: ['plugin', ...args], env, folder: '.'};
	const done = await runIn(run.workspace, command, run.timeoutMs);
	route.close();
	return done.ok || done.stdout + done.stderr !== '' ? done : Promise.reject(new Error(`claude ${done.how}`));
}

/** Returns why that failed, if it did. A crash is no fault of the marketplace, and throws. */
export async function addMarketplace(run: TestRun): Promise<string | undefined> {
	const {ok, stdout, stderr} = await runPlugin(run, 'marketplace', 'add', run.project);
	const [, reason] =
		/(?:Failed to add marketplace:|✘)(?!.*Failed to add marketplace:)([^]*)/.exec(stdout + stderr) ?? [];
	if (!ok && reason === undefined) throw new Error(stderr || stdout);
	return ok ? undefined : reason;
}

async function validate(run: TestRun, folder: string): Promise<Complaint[]> {
	const {stdout} = await runPlugin(run, 'validate', '--json', folder);
	const {manifest, contents = []} = validationSchema.safeParse(parseJson(stdout)).data ?? {};
	// A hook that is ignored is only a warning there.
	return [...(manifest ? [manifest] : []), ...contents].flatMap(({file, type, errors, warnings}) =>
		type === 'hooks'
			? [...errors, ...warnings].map(({message}) => ({file, message}))
			: errors.map((error) => ({...error, file})),
	);
}

/** Asks `plugin validate` about the files with these errors. */
export async function findReasons(run: TestRun, errors: readonly InstallProblem[]): Promise<Complaint[]> {
	const {plugins, marketplace, settings, files} = run.distribution;
	const failed = plugins.filter(({name, folder}) =>
		errors.some(
			({file, skills = []}) => file.startsWith(`${folder}/`) || folder === '' || skills[0]?.startsWith(`${name}:`),
		),
	);
	const folders = unique([...(marketplace ? [''] : []), ...failed.map(({folder}) => folder)]);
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
	await run.workspace.put([...run.copy.files, ...wrappers]);
	const asked = [
		...folders.slice(0, mostValidations).map((folder) => validate(run, posix.join(run.project, folder))),
		...hooked.map(async ({origin, folder}) =>
			(await validate(run, posix.join(run.workspace.root, folder))).map(({message}) => ({message, file: origin})),
		),
	];
	return (await Promise.all(asked)).flat();
}
