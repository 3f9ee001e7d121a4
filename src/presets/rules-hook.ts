// Bundled into hooks/rules/rules.cjs. It runs before every prompt, so it loads as little as it can.
import {existsSync, readFileSync, writeSync} from 'node:fs';
import {join} from 'node:path';
import {indexNames, type NameIndex} from '../core/names.ts';
import {readTail} from '../platform/files.ts';
import {editedIn} from '../rules/paths.ts';
import {readRules} from '../rules/read-rules.ts';
import {initRulesCommand, ruleFiles} from '../rules/rule-set.ts';
import {evaluate, evaluationBlock} from '../rules/score.ts';
import {claudeFolders, fail, readHookInput} from './hook-input.ts';
import {candidateSkills, declaredName, loadedPlugins, ownPluginFolder, type LoadedSkill} from './loaded-skills.ts';

const transcriptTail = 256_000;

// Skills are searched only after a rule has scored, and their files are read only if no folder has the name.
function callableIn(root: string, plugins: readonly string[]): (name: string) => string | undefined {
	let skills: LoadedSkill[] | undefined;
	let lookUp: NameIndex | undefined;
	return (name) => {
		const hasSkill = (folder: string): boolean => existsSync(join(folder, 'skills', name, 'SKILL.md'));
		if (plugins.length === 0 && claudeFolders(root).some(hasSkill)) return name;
		skills ??= candidateSkills(root);
		// A plugin's rules mean its own skills first.
		const meant = [...plugins.map((plugin) => `${plugin}:${name}`), name];
		const exact = meant.find((one) => skills?.some((skill) => skill.name === one && existsSync(skill.path)));
		if (exact !== undefined) return exact;
		const real = skills.filter(({path}) => existsSync(path));
		const aliasOf = ({name: listed, path}: LoadedSkill): string =>
			listed.replace(/(?<![^:])[^:]*$/, declaredName(path) ?? '$&');
		lookUp ??= indexNames(real.map((skill) => ({name: skill.name, aliases: [aliasOf(skill)]})));
		return real.length === 0 ? name : meant.flatMap(lookUp)[0];
	};
}

function rulesIn(folder: string): string | undefined {
	return ruleFiles.map((name) => join(folder, name)).find((candidate) => existsSync(candidate));
}

/** The file to read, and the names of the plugins that it is in. Inside a plugin, the hook reads only that plugin's. */
function findRules(root: string): {path: string; plugins: string[]} {
	const home = ownPluginFolder();
	const own = home === undefined ? claudeFolders(root).map(rulesIn).find(Boolean) : undefined;
	if (own !== undefined) return {path: own, plugins: []};
	const loaded = loadedPlugins(root);
	const folder = home ?? loaded.find((plugin) => rulesIn(plugin.folder))?.folder;
	const plugins = loaded.filter((plugin) => plugin.folder === folder).map(({name}) => name);
	const path = folder === undefined ? undefined : rulesIn(folder);
	if (path === undefined)
		fail('rules', `there is no skill-rules.json. Draft one with "${initRulesCommand(plugins[0])}".`);
	return {path, plugins};
}

const {prompt, root, transcript} = readHookInput();
const {path, plugins} = findRules(root);
const set = readRules(readFileSync(path));
if ('message' in set) fail('rules', `${path.replace(`${root}/`, '')}:${set.line}: ${set.message}`);

const edited = transcript && existsSync(transcript) ? editedIn(readTail(transcript, transcriptTail), root) : [];
const evaluation = evaluate(set, {prompt, root, edited, callable: callableIn(root, plugins)});
for (const note of evaluation.skipped) writeSync(2, `rules: ${note}\n`);
const block = evaluationBlock(evaluation, set.showReasons);
if (block !== '') writeSync(1, `${block}\n`);
