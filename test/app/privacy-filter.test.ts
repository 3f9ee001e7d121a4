import {expect, test, vi} from 'vitest';
import {privacyFilter} from '../../src/commands/check/privacy-filter.ts';
import {readFrom} from '../support/cases.ts';

test('what an error may quote of the account, the network and the machine is left out', () => {
	const project = readFrom({});
	vi.stubEnv('ANTHROPIC_BASE_URL', 'http://gatekeeper:8080/team');
	vi.stubEnv('ANTHROPIC_API_KEY', 'plain-words-as-a-key');
	const hide = privacyFilter(project);
	const quoted = [
		'plain-words-as-a-key',
		'gatekeeper',
		'gatekeeper:8080',
		'https://llm.example.com/v1?team=blue',
		'proxy.corp.example:3128',
		'10.1.2.3:443',
		'llm.some-bank.de:8443',
		'gw.example.co.uk',
		'[fd12:3456:789a::1]:443',
		'sk-...9f3k',
		'88dc28d0'.repeat(8),
		'someone@example.com',
		'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc',
		'123456789012',
		'0b5c1f1e-7a1d-4c7e-9d0a-3f6b8e2c4d5f',
		'projects/secret-name/locations/us',
		'/home/someone/work/file.json',
		String.raw`C:\Users\someone\work`,
		`${project.options.root}/skillwatch.yaml`,
	];
	for (const text of quoted)
		expect(hide(`failed at ${text} again`)).toMatch(/^failed at (?:<\w+>|\[redacted\]) again$/);

	expect(hide('Budget exceeded for User=someone Team=payments, sorry')).toBe(
		'Budget exceeded for User=<id> Team=<id>, sorry',
	);

	const kept =
		'settings.json at 12:30:45, claude-haiku-4-5-20251001 on 2.1.358: 401, run /login. us.anthropic.claude-haiku-4-5-20251001-v1:0';
	expect(hide(kept)).toBe(kept);
});
