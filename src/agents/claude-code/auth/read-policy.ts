import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {messageOf, UserError} from '../../../core/problem.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {Loopback} from '../offline/loopback.ts';
import {providerConfigOf} from '../../../project/claude-settings.ts';
import {claudeFolder} from '../../../platform/folders.ts';
import type {Sandbox} from '../../../sandbox/sandbox.ts';
import {loopbackVariables, type Variables} from './environment.ts';
import {policyIn, type Policy} from './policy.ts';
import {ClaudeProcess} from '../protocol/claude-process.ts';
import type {ProviderSettings} from '../../../core/runner.ts';

const args = '-p --input-format stream-json --output-format stream-json --verbose --strict-mcp-config'.split(' ');

// Asking costs a start of `claude`. Every process is asked again before its first prompt, so a wrong guess here is safe.
export function mayHavePolicy(): boolean {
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
	program: string,
	base: Variables,
	timeoutMs: number,
): Promise<Policy> {
	if (!mayHavePolicy()) return {};
	const [stage, loopback] = await Promise.all([sandbox.open(), Loopback.start()]);
	const claude = new ClaudeProcess(stage, {
		program,
		args: [...args, '--no-session-persistence', '--setting-sources', 'project'],
		env: {...base, ...loopbackVariables(loopback.route().url, true)},
		folder: workFolder,
	});
	try {
		const policy = policyIn(await claude.control('get_settings', timeoutMs));
		if (!policy) throw new Error('its answer has an unknown form');
		return policy;
	} catch (error) {
		throw new UserError(
			`claude did not report its managed settings (${messageOf(error)}), so nothing was sent. Check that "claude -p hello" works.`,
		);
	} finally {
		claude.kill();
		await claude.gone;
		loopback.close();
		await stage.dispose();
	}
}

/** The user's access with the managed endpoint, credential and model variables on top. */
export function withPolicy(access: ProviderSettings, policy: Policy): ProviderSettings {
	const managed = providerConfigOf([{path: '', values: policy}], []);
	return {...access, env: {...access.env, ...managed.env}, helpers: {...access.helpers, ...managed.helpers}};
}
