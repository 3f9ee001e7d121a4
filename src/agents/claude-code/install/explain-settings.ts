// Why a settings file, or the hooks in a file, do not load.
import {posix} from 'node:path';
import {promptEvents, type HookConfig} from '../../../core/hook-config.ts';
import type {InstallProblem} from '../../../core/install.ts';
import {lineOf, pathIn, quote, valuesOf, type Evidence, type Scope} from './observation.ts';
import {settingsPaths} from './project-copy.ts';

/** The place of an error in a JSON value. */
export function errorAt(
	evidence: Evidence,
	file: string,
	path?: string,
): Pick<InstallProblem, 'severity' | 'file' | 'line'> {
	return {severity: 'error', file, line: lineOf(evidence, file, path)};
}

/** For a file in which Claude Code has found fewer prompt hooks than are written. */
export function hookNotLoaded(evidence: Evidence, {file, hooks}: HookConfig, loaded: number): InstallProblem {
	const which = loaded === 0 ? 'its prompt hooks' : `${hooks.length - loaded} of its prompt hooks`;
	const reasons = evidence.seen.reasons.filter((one) => one.file === file);
	const reason = reasons.find(({message}) => promptEvents.some((event) => message.includes(event))) ?? reasons[0];
	const advice = reason ? `${quote(reason)} Fix that entry.` : 'Run "claude doctor" to see which field is wrong.';
	return {
		id: 'hook-not-loaded',
		...errorAt(evidence, file, pathIn(reason) ?? `hooks.${hooks[0]?.event}`),
		message: `Claude Code does not load ${which}. ${advice}`,
		lacks: 'hooks',
	};
}

export function explainSettings(evidence: Evidence, scope: Scope): InstallProblem[] {
	const {seen, snapshot, distribution} = evidence;
	const file = distribution.settings[scope];
	// A syntax error is reported where the file is read, and nothing of such a file is staged.
	if (file === undefined || !seen.settings || Object.keys(valuesOf(evidence, file)).length === 0) return [];
	const wiring = snapshot.wirings.find((own) => own.file === file && own.hooks.length > 0);
	const read = seen.settings.find((source) => source.scope === scope);
	if (read) return wiring && read.hooks < wiring.hooks.length ? [hookNotLoaded(evidence, wiring, read.hooks)] : [];

	const errors = seen.settingsErrors.filter((error) =>
		error.file?.endsWith(`/${posix.basename(settingsPaths[scope])}`),
	);
	const shapesListing = snapshot.settings.some((own) => own.file === file);
	// The most specific complaint comes last among those about one value.
	const [first, ...others] = errors.filter(({path}) => !errors.some((other) => other.path?.startsWith(`${path}.`)));
	const more = others.length > 0 ? ` Also: ${others.slice(0, 3).map(quote).join(' ')}` : '';
	const effect = `Claude Code skips this whole file${wiring ? ', so its hooks never run' : ''}.`;
	const advice = first
		? `${quote(first)}${more} Fix or remove the value.`
		: 'Run "claude doctor" there to see which value is wrong.';
	const lacks = shapesListing ? 'settings' : wiring && 'hooks';
	return [{id: 'settings-rejected', ...errorAt(evidence, file, first?.path), message: `${effect} ${advice}`, lacks}];
}
