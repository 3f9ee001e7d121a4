import {UserError} from '../../../core/problem.ts';
import type {Billing} from './billing.ts';
import {cloudOf, type Variables} from './environment.ts';

const cloudSecrets =
	/^(?:AWS_(?:SECRET_ACCESS_KEY|BEARER_TOKEN_BEDROCK)|ANTHROPIC_(?:FOUNDRY|AWS)_API_KEY|AZURE_CLIENT_SECRET)$/;

export function offlineRefusal(): UserError {
	return new UserError(
		'The offline model runs on this machine, where a Daytona sandbox cannot reach it. Use --sandbox local, or a Claude model.',
	);
}

/** Only a credential that is a variable can go to another machine. */
export function requirePortable({kind, label}: Billing, env: Variables): void {
	const portable = cloudOf(env)
		? Object.keys(env).some((name) => cloudSecrets.test(name))
		: Boolean(env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN);
	if (portable) return;
	const why =
		kind === 'none'
			? 'There is no credential for the model'
			: kind === 'login'
				? 'A subscription login cannot be sent to Daytona'
				: `Your credential (${label}) depends on this machine's files, and cannot be sent to Daytona`;
	throw new UserError(`${why}. Set ANTHROPIC_API_KEY, or use --sandbox local.`, {code: 'NO_CREDENTIAL'});
}

/** The host that a sandbox must be able to reach. A cloud provider's depends on too much to be guessed. */
export function apiOrigin(env: Variables): string | undefined {
	const url = env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com';
	return !cloudOf(env) && URL.canParse(url) ? new URL(url).origin : undefined;
}
