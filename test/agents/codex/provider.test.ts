import {expect, test} from 'vitest';
import {loopbackOverrides, providerOf, type Provider} from '../../../src/agents/codex/provider.ts';
import {configSchema} from '../../../src/agents/codex/shot-config.ts';
import {toToml} from '../../../src/agents/codex/toml.ts';

function providerWith(table: object, env: Record<string, string> = {}): Provider {
	const config = configSchema.parse({model_provider: 'own', model_providers: {own: {name: 'Own', ...table}}});
	return providerOf(config, {env, home: '/home/me', version: '1.0.0'});
}

test('a provider gets only the variables that it names', () => {
	const env = {OWN_KEY: 'dummy-own', TEAM: 'blue', CODEX_API_KEY: 'dummy-other'};
	const provider = providerWith({env_key: 'OWN_KEY', env_http_headers: {'x-team': 'TEAM'}}, env);

	expect(provider.env).toEqual({OWN_KEY: 'dummy-own', TEAM: 'blue'});
	expect(provider).toMatchObject({secrets: ['dummy-own'], takesLogin: false, account: {billing: 'key'}});
	expect(providerWith({env_key: 'OWN_KEY'})).toMatchObject({takesLogin: false, account: {billing: 'none'}});
});

test('a credential in the settings is in no file and no argument', () => {
	const provider = providerWith({experimental_bearer_token: 'dummy-one', http_headers: {'api-key': 'dummy-two'}});

	expect(provider.secrets.toSorted()).toEqual(['dummy-one', 'dummy-two']);
	expect(toToml({...provider.config, ...loopbackOverrides(provider, 'http://127.0.0.1:1')})).not.toContain('dummy');
});

test('TOML has a fixed order, no null, and escaped text', () => {
	expect(toToml({b: {'x.y': ['"\n\u007F', 1], z: null}, a: true})).toBe(
		'"a" = true\n"b" = {"x.y" = ["\\"\\n\\u007F", 1]}\n',
	);
});
