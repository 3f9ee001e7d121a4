import {once} from 'node:events';
import {readFileSync, rmSync} from 'node:fs';
import {createServer, type IncomingMessage, type ServerResponse} from 'node:http';
import type {AddressInfo} from 'node:net';
import {join} from 'node:path';
import {json} from 'node:stream/consumers';
import {fileURLToPath} from 'node:url';
import {execa} from 'execa';
import {expect, onTestFinished, test} from 'vitest';
import {parse} from 'yaml';
import {environmentFor} from '../support/environment.ts';
import {commitAll, git} from '../support/git.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {callByLastWord, describePdf, wordProject} from '../support/word-project.ts';

type Step = {name?: string; run: string; env: Record<string, string>};
type Comment = {id: number; user: {type: string}; body: string};

const repository = fileURLToPath(new URL('../..', import.meta.url));
const {steps} = (parse(readFileSync(join(repository, 'action.yml'), 'utf8')) as {runs: {steps: Step[]}}).runs;

/** The comments of pull request 7, as GitHub's API serves them. */
async function startComments(comments: Comment[]): Promise<string> {
	const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
		const {pathname, searchParams} = new URL(request.url ?? '', 'http://localhost');
		const route = `${request.method} ${pathname.replace('/repos/a/b/issues/', '')}`;
		const [size, page] = [Number(searchParams.get('per_page')), Number(searchParams.get('page'))];
		const edited = comments.find(({id}) => route === `PATCH comments/${id}`);
		if (request.headers.authorization !== 'Bearer dummy-token') response.statusCode = 403;
		else if (edited) Object.assign(edited, await json(request));
		else if (route === 'POST 7/comments')
			comments.push({...((await json(request)) as Comment), id: comments.length, user: {type: 'Bot'}});
		else if (route !== 'GET 7/comments') response.statusCode = 404;
		response.end(JSON.stringify(comments.slice(size * (page - 1), size * page)));
	};
	const server = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
	onTestFinished(() => void server.close());
	await once(server, 'listening');
	return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('the steps of the action fail a bad pull request, keep one comment, and only check one from a fork', async () => {
	const scratch = makeScratch(wordProject);
	commitAll(scratch.project);
	git(scratch.project, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
	const model = await startModel(callByLastWord);
	const quoted = {user: {type: 'User'}, body: '> <!-- skillwatch compare -->'};
	const comments = Array.from({length: 120}, (_, id) => ({id, ...quoted}));
	const {ANTHROPIC_API_KEY: key, ...base} = environmentFor(scratch, model);
	const runner = {
		CI: 'true',
		GITHUB_ACTION_PATH: repository,
		GITHUB_API_URL: await startComments(comments),
		GITHUB_BASE_REF: 'main',
		GITHUB_REPOSITORY: 'a/b',
		GITHUB_STEP_SUMMARY: join(scratch.top, 'summary'),
		RUNNER_TEMP: scratch.top,
	};
	const exitCodeOf = async (name: string, event = 'pull_request', given = {}) => {
		const {run = '', env = {}} = steps.find((step) => step.name === name) ?? {};
		const values: Record<string, string | undefined> = {
			'anthropic-api-key': key,
			model: 'haiku',
			'max-cost': '2',
			'github-token': 'dummy-token',
			number: '7',
			...given,
		};
		const own = Object.entries(env).map(([variable, text]) => [variable, values[/([\w-]+) }}/.exec(text)?.[1] ?? '']]);
		const all = {...base, ...runner, GITHUB_EVENT_NAME: event, ...Object.fromEntries(own)} as typeof base;
		const options = {cwd: scratch.project, env: all, extendEnv: false, stdin: 'ignore', reject: false} as const;
		return (await execa('bash', ['-eo', 'pipefail', '-c', run], options)).exitCode;
	};

	expect([await exitCodeOf('Measure', 'pull_request', {'anthropic-api-key': ''}), model.requests]).toEqual([0, []]);
	// One case fails on main.
	expect([await exitCodeOf('Measure', 'push'), model.requests.length]).toEqual([0, 6]);

	writeFiles(scratch.project, describePdf('Can rest'));
	expect([await exitCodeOf('Measure'), await exitCodeOf('Comment')]).toEqual([1, 0]);
	expect(comments.slice(120)).toMatchObject([{body: expect.stringContaining('lost 1 (confirmed)') as string}]);
	expect(readFileSync(runner.GITHUB_STEP_SUMMARY, 'utf8')).toBe(comments[120]?.body);

	rmSync(join(scratch.top, 'skillwatch'), {recursive: true});
	expect(await exitCodeOf('Comment')).toBe(0);
	expect(comments.slice(119)).toMatchObject([quoted, {body: expect.stringContaining('stopped before') as string}]);
	expect(await exitCodeOf('Comment', 'pull_request', {'github-token': 'other'})).toBe(1);
});
