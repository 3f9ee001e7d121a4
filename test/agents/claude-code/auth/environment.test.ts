import {delimiter} from 'node:path';
import {expect, onTestFinished, test, vi} from 'vitest';
import {readEnvironment} from '../../../../src/agents/claude-code/auth/environment.ts';
import {providerConfigOf} from '../../../../src/project/claude-settings.ts';

function environmentWith(variables: Record<string, string | undefined>) {
	onTestFinished(() => void vi.unstubAllEnvs());
	for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
	return readEnvironment(providerConfigOf([], []), []);
}

test('certificate, proxy and context variables reach claude, and those that shape the request are in the fingerprint', () => {
	const machine = {
		CLAUDE_CODE_CERT_STORE: 'system',
		CLAUDE_CODE_PROXY_RESOLVES_HOSTS: '1',
	};
	const plain = environmentWith(machine);
	const context = environmentWith({CLAUDE_CODE_MAX_CONTEXT_TOKENS: '100000'});
	const body = environmentWith({CLAUDE_CODE_EXTRA_BODY: '{"top_k":1}'});

	expect(body.base).toMatchObject({
		...machine,
		CLAUDE_CODE_MAX_CONTEXT_TOKENS: '100000',
		CLAUDE_CODE_EXTRA_BODY: '{"top_k":1}',
	});
	expect(new Set([plain, context, body].map(({shapingKey}) => shapingKey)).size).toBe(3);
	expect(providerConfigOf([{path: '', values: {proxyAuthHelper: 'get-token'}}], []).helpers).toEqual({
		proxyAuthHelper: 'get-token',
	});
});

test('a search path that is spelled Path reaches claude, under one name', () => {
	const {base} = environmentWith({PATH: undefined, Path: '/tools'});

	expect(Object.keys(base).filter((name) => name.toUpperCase() === 'PATH')).toEqual(['PATH']);
	expect(base.PATH?.split(delimiter)[0]).toBe('/tools');
});
