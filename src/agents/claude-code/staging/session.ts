import * as z from 'zod';
import type {ProviderSettings, SessionConfig} from '../../../core/runner.ts';
import type {Settings} from '../../../core/settings.ts';
import {pickKeys} from '../../../project/claude-settings.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import type {Variables} from '../../shared/variables.ts';
import type {Policy} from '../auth/policy.ts';
import {isBefore} from '../find-binary.ts';

export const effortKeys = ['effortLevel', 'modelSettings', 'maxEffortLevel'];
// From this version on, a person's session starts in auto mode, and can fork a subagent.
const firstWithAuto = '2.1.283';

const text = z.string().optional().catch(undefined);
const permissionsSchema = z.object({defaultMode: text, disableAutoMode: text}).catch({});

/** The modes that are left out add no text to a request, except bypassPermissions, in which no shot is run. */
function measuredMode(mode: string): SessionConfig['mode'] {
	return mode === 'auto' || mode === 'plan' ? mode : 'default';
}

type Inputs = {
	readonly kind: Settings['session'];
	readonly version: string;
	readonly policy: Policy;
	readonly preferences?: ProviderSettings['preferences'];
	/** The project's own `defaultMode`. */
	readonly projectMode?: string;
};

/** The session that this user would have in this project. */
export function sessionOf({kind, version, policy, preferences = {}, projectMode}: Inputs): SessionConfig {
	const managed = permissionsSchema.parse(policy.permissions);
	const user = permissionsSchema.parse(preferences.permissions);
	const isRecent = kind === 'interactive' && !isBefore(version, firstWithAuto);
	// Claude Code does not let a project choose these two.
	const own = projectMode === 'auto' || projectMode === 'bypassPermissions' ? undefined : projectMode;
	const mode = measuredMode(managed.defaultMode ?? own ?? user.defaultMode ?? (isRecent ? 'auto' : 'default'));
	const lacksAuto = [user.disableAutoMode, preferences.disableAutoMode].includes('disable');
	return {
		kind,
		mode: mode === 'auto' && lacksAuto ? 'default' : mode,
		canFork: isRecent,
		settings: pickKeys(preferences, [...effortKeys, 'alwaysThinkingEnabled']),
	};
}

/** Without a session, these are the flags of `claude -p` in a clean context, whose stored shots must still be found. */
export function sessionFlags(session: SessionConfig | undefined): string[] {
	const mode = session?.mode ?? 'default';
	if (session?.kind !== 'interactive') return ['--permission-mode', mode === 'default' ? 'dontAsk' : mode];
	// With someone to ask, the model is offered AskUserQuestion and the tools of plan mode.
	return ['--permission-mode', mode, '--permission-prompt-tool', 'stdio'];
}

export function sessionVariables(session: SessionConfig | undefined): Variables {
	return session?.canFork ? {CLAUDE_CODE_FORK_SUBAGENT: '1'} : {};
}

/** The effort is left to `EffortLookup`. */
export function sessionSettings(session: SessionConfig | undefined): JsonObject {
	return pickKeys(session?.settings ?? {}, ['alwaysThinkingEnabled']);
}
