import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {messageOf, UserError} from '../../../core/problem.ts';
import type {ProviderSettings} from '../../../core/runner.ts';
import {claudeFolder} from '../../../platform/folders.ts';
import {providerConfigOf} from '../../../project/claude-settings.ts';
import type {Sandbox} from '../../../sandbox/sandbox.ts';
import type {Loopback} from '../loopback.ts';
import {withIdleClaude} from '../protocol/claude-process.ts';
import {readUserConfig} from '../staging/user-config.ts';
import {loopbackVariables, type Variables} from './environment.ts';
import {policyIn, type Policy} from './policy.ts';

// Asking costs a start of `claude`. Every process is asked again before its first prompt, so a wrong guess here is safe.
function mayHavePolicy(): boolean {
	const places = [
		'/etc/claude-code',
		'/Library/Application Support/ClaudeCode',
		'/Library/Managed Preferences',
		join(claudeFolder(), 'remote-settings.json'),
	];
	return process.platform === 'win32' || places.some((path) => existsSync(path));
}

/** Asks `claude` for its managed settings. It is given no prompt and no credential. */
export async function readPolicy(
	sandbox: Sandbox,
	{program, loopback, timeoutMs}: {readonly program: string; readonly loopback: Loopback; readonly timeoutMs: number},
	base: Variables,
): Promise<Policy> {
	if (!mayHavePolicy()) return {};
	const env = {...base, ...loopbackVariables(loopback.route().url, true)};
	const command = {program, env, files: readUserConfig(false)};
	try {
		const policy = policyIn(
			await withIdleClaude(sandbox, command, (claude) => claude.control('get_settings', timeoutMs)),
		);
		if (!policy) throw new Error('its answer has an unknown form');
		return policy;
	} catch (error) {
		throw new UserError(
			`claude did not report its managed settings (${messageOf(error)}), so nothing was sent. Check that "claude -p hello" works.`,
		);
	}
}

/** The user's access with the managed endpoint, credential and model variables on top. */
export function withPolicy(access: ProviderSettings, policy: Policy): ProviderSettings {
	const managed = providerConfigOf([{path: '', values: policy}], []);
	return {...access, env: {...access.env, ...managed.env}, helpers: {...access.helpers, ...managed.helpers}};
}
