import {isAbsolute, resolve} from 'node:path';
import type {Problem} from '../../core/problem.ts';
import {quoteForShell} from '../../core/text.ts';
import type {HookHandler, Wiring} from '../../core/wiring.ts';
import {limits} from '../cases/limits.ts';
import {lineFinder} from '../cases/tree.ts';
import {statOf, type Disk} from '../files/disk.ts';
import {expand, shellWord} from './hook-scripts.ts';

type Call = {readonly word: string; readonly isDirect: boolean};

const interpreter = /^(?:bash|sh|zsh|node|bun|tsx|python3?|ruby|perl)$/;
const launcher = /^(?:exec|env|npx|uv|run|\w+=.*)$/;

// Only a plain call is checked, since a longer command may test for its script or create it.
function callOf({command = '', args}: HookHandler): Call | undefined {
	if (!args && /[;|&`\n]|\$\(/.test(command.replaceAll(/\d?>&\d/g, ''))) return undefined;
	const words = args ? [command, ...args] : [...command.matchAll(shellWord)].map(({2: word = ''}) => word);
	const place = words.findIndex((word) => !interpreter.test(word) && !launcher.test(word));
	const word = words[place];
	const isDirect = words.slice(0, place).every((before) => /^(?:exec|env|\w+=.*)$/.test(before));
	return word !== undefined && expand(word, '').includes('/') && !/^[-@]/.test(word) ? {word, isDirect} : undefined;
}

// A plugin's hook runs in its user's project, so only the plugin's own files can be checked.
function scriptOf({root}: Disk, {word}: Call, plugin?: string): string | undefined {
	if (plugin !== undefined && !/^["']?\$\{?CLAUDE_PLUGIN_ROOT/.test(word)) return undefined;
	const path = expand(word, root).replace(/^\$\{?CLAUDE_PLUGIN_ROOT\}?/, () => plugin ?? '$');
	if (/[$*?]/.test(path.replace(plugin ?? root, ''))) return undefined;
	return isAbsolute(path) ? path : resolve(root, path);
}

function findFault(disk: Disk, call: Call, script: string): Omit<Problem, 'file'> | undefined {
	const [name, stats] = [disk.name(script), statOf(script)];
	if (!stats) {
		// Any other path may exist by the time that a session starts, or on the machine that it runs on.
		const severity = call.word.includes('CLAUDE_PROJECT_DIR') ? 'error' : 'warning';
		const message = `its hook runs ${name}, which does not exist. Add the script, or fix the path.`;
		return {id: 'hook-script', severity, message};
	}
	if (!call.isDirect || process.platform === 'win32' || (stats.mode & 0o111) !== 0) return undefined;
	const message = `its hook runs ${name}, which is not executable. Run: chmod +x ${quoteForShell(name)}`;
	return {id: 'hook-script', severity: 'warning', message};
}

/** Reports the scripts that are missing or not executable. `plugin` is the folder of the plugin that has the wiring. */
export function reportBrokenScripts(disk: Disk, {file, hooks}: Wiring, plugin?: string): void {
	const calls = new Map(hooks.flatMap(({handler}) => callOf(handler) ?? []).map((call) => [call.word, call]));
	const faults = [...calls.values()].flatMap((call) => {
		const script = scriptOf(disk, call, plugin);
		const fault = script === undefined ? undefined : findFault(disk, call, script);
		return fault ? [{fault, word: call.word}] : [];
	});
	if (faults.length === 0) return;
	const path = resolve(disk.root, file);
	const text = disk.load(path)?.content.toString() ?? '';
	const lineOf = lineFinder(text);
	for (const {fault, word} of faults.slice(0, limits.problems))
		disk.report(path, {...fault, line: lineOf(Math.max(0, text.indexOf(JSON.stringify(word).slice(1, -1))))});
}
