import * as z from 'zod';
import type {InstallProblem} from '../../../core/install.ts';
import {groupBy} from '../../../core/lists.ts';
import {bareName} from '../../../core/names.ts';
import {fileTextOf, type Skill} from '../../../core/snapshot.ts';
import {lineAt} from '../../../core/text.ts';
import {asObject} from '../../../project/files/json-file.ts';
import {explainPlugins} from './explain-plugins.ts';
import {errorAt, explainSettings} from './explain-settings.ts';
import {valuesOf, type Evidence} from './observation.ts';
import {markOf} from './project-copy.ts';

const denySchema = z.object({deny: z.array(z.unknown())});
// A real session would ask its user, who can say yes.
const asksUser = /^Execute skill|haven't granted|requires approval|needs approval/;

// Claude Code does not say which rule it was, so the likeliest is named.
function explainDenial(evidence: Evidence, {name, aliases}: Skill): InstallProblem {
	const {shared, local} = evidence.distribution.settings;
	const rules = [local, shared].flatMap((file) => {
		const deny = denySchema.safeParse(file && valuesOf(evidence, file).permissions).data?.deny ?? [];
		return deny.flatMap((rule, index) =>
			file && typeof rule === 'string' && /^(?:Skill\b|\*$)/.test(rule) ? [{file, rule, index}] : [],
		);
	});
	const names = [name, ...aliases].flatMap((one) => [one, bareName(one)]);
	const covers = (rule: string): boolean => {
		const [, target = '', wildcard] = /\(\/?(.*?)([: ]?\*)?\)$/.exec(rule) ?? [];
		return target === '' || names.some((one) => (wildcard ? one.startsWith(target) : one === target));
	};
	const found =
		rules.find(({rule}) => covers(rule)) ?? (asObject(evidence.policy.permissions)?.deny ? undefined : rules[0]);
	const effect = evidence.seen.hasSkillTool ? 'blocks the call' : 'removes the Skill tool and the listing';
	const elsewhere = `a setting ${effect}. Look in your managed settings, and at "env" and "agent" in the project's.`;
	if (!found) return {id: 'skill-denied', severity: 'error', file: '.', message: elsewhere};
	const message = `the deny rule "${found.rule}" ${effect}. Remove it from permissions.deny.`;
	return {id: 'skill-denied', ...errorAt(evidence, found.file, `permissions.deny.${found.index}`), message};
}

function explainSkill(evidence: Evidence, skill: Skill): InstallProblem | undefined {
	const {seen, snapshot, distribution} = evidence;
	const {name, file} = skill;
	const {error, loaded} = seen.calls.find((call) => call.name === name) ?? {};
	const place = {severity: 'error', file, line: 1} as const;
	if (!seen.hasSkillTool || /blocked by permission|has been denied/.test(error ?? ''))
		return explainDenial(evidence, skill);
	if (!seen.listed.includes(name)) {
		const fix = distribution.misplaced.find((one) => one.file === file)?.fix;
		const said = `${error ? `A call gives "${error}". ` : ''}Check the paths in the plugin's manifest, and "env" in the settings.`;
		const message = `Claude Code does not list ${name} in a real session. ${fix ?? said}`;
		return {id: 'skill-not-listed', ...place, message};
	}
	if (asksUser.test(error ?? '')) {
		const message = 'a permission rule makes Claude Code ask before it loads a skill, so "claude -p" does not load it.';
		return {id: 'needs-consent', severity: 'note', file: distribution.settings.shared ?? '.', message};
	}
	if (error !== undefined) return {id: 'skill-call-fails', ...place, message: `a call of ${name} fails: "${error}"`};
	if (seen.marks.includes(markOf(file))) return undefined;
	const other = snapshot.files.find(({origin}) => markOf(origin) === loaded)?.origin;
	const message =
		other === undefined
			? `a call of ${name} loads a built-in skill or command instead of this file. Rename yours.`
			: `a call of ${name} loads ${other} instead of this file. Remove or rename one of the two.`;
	return {id: 'skill-replaced', ...place, message};
}

function explainCommands({seen, snapshot}: Evidence): InstallProblem[] {
	return seen.commandCalls.flatMap(({name, error = ''}): InstallProblem[] => {
		const skill = snapshot.skills.find((one) => one.name === name);
		const [, command, reason = ''] = /permission check failed for pattern "(.*?)": (.*?\.(?= |$)|.*)/.exec(error) ?? [];
		if (!skill || command === undefined) return [];
		const text = fileTextOf(snapshot, skill);
		const line = lineAt(text, Math.max(0, text.indexOf(command), text.indexOf('```!')));
		const message = `fails to load unless ${command} is allowed (${reason.replace(/\.$/, '')}). Add the command to "allowed-tools" in the frontmatter, or remove it.`;
		return [{id: 'inline-command', severity: 'warning', file: skill.file, line, message}];
	});
}

/** What would keep this project from working for its users, each with its file and its fix. */
export function explainInstall(evidence: Evidence): InstallProblem[] {
	const ofPlugins = explainPlugins(evidence);
	const explained = new Set(ofPlugins.flatMap(({skills = []}) => skills));
	const ofSkills = evidence.snapshot.skills
		.filter(({name, hidden}) => (!hidden || evidence.seen.listed.includes(name)) && !explained.has(name))
		.flatMap((skill) => {
			const problem = explainSkill(evidence, skill);
			return problem ? [{problem, name: skill.name}] : [];
		});
	const merged = [...groupBy(ofSkills, ({problem}) => [JSON.stringify(problem)]).values()].flatMap((same) =>
		same.slice(0, 1).map(({problem}) => ({...problem, skills: same.map(({name}) => name)})),
	);
	const ofSettings = [...explainSettings(evidence, 'shared'), ...explainSettings(evidence, 'local')];
	return [...ofPlugins, ...ofSettings, ...merged, ...explainCommands(evidence)];
}
