import {managedEndpoint, Refusal, setsProvider} from '../auth/policy.ts';
import type {Connection} from '../connect.ts';
import {isBefore} from '../find-binary.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';

// Older versions cannot be asked. `npm run test:versions` shows that they obey `loopbackVariables`.
const firstWithStatus = '2.1.283';

/** Where managed settings name an endpoint, asks a free process where it would send a prompt, before it gets one. */
export async function requireLoopback(
	claude: ClaudeProcess,
	{policy, binary}: Connection,
	timeoutMs: number,
): Promise<void> {
	const endpoint = managedEndpoint(claude.policy);
	if (!claude.route || endpoint === '') return;
	const status = await claude.ask('get_status', timeoutMs);
	const staysHere =
		status === undefined
			? setsProvider(policy) && isBefore(binary.version, firstWithStatus)
			: JSON.stringify(status).includes(claude.route.url);
	if (!staysHere)
		throw new Refusal(
			`your managed settings send requests to ${endpoint}, and this claude does not confirm that a free request would stay on this machine, so none was sent. Start skillwatch again, or name another version with --claude <path>`,
		);
}
