import {expect, test} from 'vitest';
import {
	Credentials,
	readUserConfig,
	splitSecrets,
	type Config,
	type UserConfig,
} from '../../../src/agents/opencode/user-config.ts';
import {withEnvironment} from '../../../src/platform/environment.ts';
import {makeScratch, type Files} from '../../support/scratch.ts';

const global = '.config/opencode/opencode.json';

function read(project: Files, home: Files = {}, env: Record<string, string> = {}): UserConfig {
	const scratch = makeScratch({'.git/HEAD': '', ...project}, home);
	return withEnvironment({env: {HOME: scratch.home, ...env}, cwd: scratch.project}, () =>
		readUserConfig(scratch.project),
	);
}

function withCredentials<T>(config: Config, env: object, home: Files, use: (credentials: Credentials) => T): T {
	const scratch = makeScratch({}, home);
	return withEnvironment({env: {HOME: scratch.home, ...env}, cwd: scratch.project}, () => use(new Credentials(config)));
}

test('later layers win, and permissions keep their order', () => {
	const {config} = read(
		{'opencode.jsonc': '{"model": "b/b", /* why */ "permission": {"skill": {"x": "deny"}},}'},
		{[global]: {model: 'a/a', permission: 'ask', mcp: {one: {key: '{file:missing}'}}}},
		{OPENCODE_PERMISSION: '{"bash": "deny"}'},
	);
	expect(JSON.stringify(config)).toBe('{"permission":{"*":"ask","skill":{"x":"deny"},"bash":"deny"},"model":"b/b"}');
});

test('variables and files are filled in, each file from the folder of its config', () => {
	const options = '{"apiKey": "{file:key}", "baseURL": "{file:~/url}{env:UNSET}", "timeout": {env:WAIT}}';
	const home = {[global]: `{"provider": {"p": {"options": ${options}}}}`, '.config/opencode/key': 'a"$&\n', url: 'u'};
	expect(read({}, home, {WAIT: '5'}).config.provider).toEqual({
		p: {options: {apiKey: 'a"$&', baseURL: 'u', timeout: 5}},
	});
});

test('only the agent that answers is kept', () => {
	const config = {default_agent: 'mine', agent: {mine: {prompt: 'Be brief'}, other: {prompt: '?'}}};
	const user = read({'opencode.json': config, '.opencode/agents/mine.md': 'Be kind'});
	expect([user.config.agent, user.agentFile]).toEqual([{mine: config.agent.mine}, expect.stringMatching(/mine\.md$/)]);
});

test.for([
	['{\n"model" 1}', /opencode\.json:2 is not valid JSON/],
	['{"permission": {"skill": "maybe"}}', /opencode\.json is not valid at "permission\.skill"/],
	['{"model": "{file:gone}"}', /opencode\.json names a file that cannot be read/],
] as const)('the broken config %j is named', ([text, message]) => {
	expect(() => read({'opencode.json': text})).toThrow(message);
});

test('a provider gets its own variables and no others', () => {
	const env = {OPENAI_API_KEY: '1', ANTHROPIC_API_KEY: '2', ODD_NAME: '3', AWS_PROFILE: '4'};
	const home = {'.cache/opencode/models.json': {odd: {env: ['ODD_NAME']}}};
	const names = withCredentials({}, env, home, (credentials) =>
		['openai', 'odd', 'amazon-bedrock'].map((id) => Object.keys(credentials.variablesOf(id))),
	);
	expect(names).toEqual([['OPENAI_API_KEY'], ['ODD_NAME'], ['AWS_PROFILE']]);
});

test.for([
	['none', {}, {}, {}],
	['none', {}, {AWS_REGION: 'eu-west-1'}, {}],
	['key', {}, {GROQ_API_KEY: 'dummy'}, {}],
	['key', {provider: {local: {}}}, {}, {}],
	['login', {}, {}, {'.local/share/opencode/auth.json': 'never read'}],
] as const)('billing is %s with %j, %j and %j', ([billing, config, env, home]) => {
	expect(withCredentials(config, env, home, (credentials) => credentials.describe(undefined).billing)).toBe(billing);
});

test('credentials are told from other settings', () => {
	const options = {apiKey: 'dummy-one', headers: {Authorization: 'Bearer dummy-two'}, maxTokens: 5};
	expect(splitSecrets({options})).toEqual({rest: {options: {maxTokens: 5}}, secrets: ['dummy-one', 'dummy-two']});
});
