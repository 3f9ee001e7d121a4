import {expect, test} from 'vitest';
import {stepsOfCall} from '../../../src/agents/codex/calls.ts';
import {readCatalog, type Item} from '../../../src/agents/codex/request.ts';

const cwd = '/my work/project';
const root = `${cwd}/.agents/skills`;
const catalog = readCatalog(
	`### Skill roots\n- \`r1\` = \`${root}\`\n### Available skills\n- pdf: (file: r1/pdf/SKILL.md)\n- sheet: (file: r1/tables/SKILL.md)\n`,
);
const [pdf, sheet] = ['.agents/skills/pdf/SKILL.md', '.agents/skills/tables/SKILL.md'];

function stepsOf(item: Item): string[] {
	return stepsOfCall(item, catalog, cwd).map((step) => (step.kind === 'skill' ? step.name : `(${step.kind})`));
}

const direct = (call: object): string[] =>
	stepsOf({type: 'function_call', name: 'exec_command', arguments: JSON.stringify(call)});
const script = (input: string): string[] => stepsOf({type: 'custom_tool_call', name: 'exec', input});

test.for<[string, ...string[]]>([
	[`cat '${root}/pdf/SKILL.md'`, 'pdf'],
	[String.raw`cat /my\ work/project/${pdf}`, 'pdf'],
	[`cat ${sheet} ./${pdf} ${sheet}`, 'sheet', 'pdf'],
	[`pwd && cat ${pdf} 2>/dev/null; ls`, 'pdf'],
	[`sed -n '1,200p' "${pdf}" | head`, 'pdf'],
	['cat r1/tables/SKILL.md', 'sheet'],
	['cd .agents/skills/pdf && nl -ba SKILL.md', 'pdf'],
	[`cat ../project/${pdf}`, 'pdf'],
	[`cat "$PWD/${pdf}"`, 'pdf'],
	[`/bin/bash -lc "cat ${pdf}"`, 'pdf'],
	[`# Let's read it\ncat < ${pdf}`, 'pdf'],
	['cat .agents/skills/{pdf,tables}/SKILL.md', 'pdf', 'sheet'],
	['cat .agents/skills/*/SKILL.md', 'pdf', 'sheet'],
	['d=.agents/skills; for s in tables pdf; do cat "$d/${s}/SKILL.md"; done', 'sheet', 'pdf'],
	[`python3 - <<'PY'\nprint(open('${pdf}').read())\nPY`, 'pdf'],
	[String.raw`Get-Content -Raw .agents\skills\pdf\SKILL.md`, 'pdf'],
	['cat .agents/skills/papers/SKILL.md', 'papers'],
	['cat /elsewhere/pdf/SKILL.md', '/elsewhere/pdf/SKILL.md'],
	['ls -R .agents/skills', '(tool)'],
	['find . -name SKILL.md | head', '(tool)'],
	['rg --files -g SKILL.md', '(tool)'],
	[`grep -n merge ${pdf}`, '(tool)'],
	[`ls ${pdf} && cat README.md`, '(tool)'],
	[`echo "cat ${pdf}"`, '(tool)'],
	['cat .agents/skills/pdf/reference.md', '(tool)'],
	[`cat > new/SKILL.md <<EOF\ncat ${pdf}\nEOF`, '(tool)'],
	[`sed -i s/a/b/ ${pdf}`, '(tool)'],
])('the command %j gives the same steps directly and from JavaScript', ([cmd, ...steps]) => {
	expect(direct({cmd})).toEqual(steps);
	expect(script(`text(await tools.exec_command(${JSON.stringify({cmd})}));`)).toEqual(steps);
});

test('a path starts at the working folder of the call', () => {
	expect(direct({cmd: 'cat SKILL.md', workdir: `${root}/pdf`})).toEqual(['pdf']);
	expect(script(`tools.exec_command({workdir: '.agents/skills', cmd: 'cat tables/SKILL.md'})`)).toEqual(['sheet']);
});

test('a command that is a list of words is read too', () => {
	expect(stepsOf({type: 'local_shell_call', action: {command: ['bash', '-lc', `cat ${pdf}`]}})).toEqual(['pdf']);
});

test.for<[string, ...string[]]>([
	[
		`await Promise.all([tools.exec_command({cmd: "cat ${pdf}"}), tools.exec_command({cmd: 'cat ${sheet}'})])`,
		'pdf',
		'sheet',
	],
	['const root = ".agents/skills"; await tools.exec_command({cmd: `cat ${root}/pdf/SKILL.md`})', 'pdf'],
	[`const cmd = "cat " + "${pdf}"; await tools.exec_command({cmd, login: false})`, 'pdf'],
	['for (const name of ["pdf", "tables"]) await tools.exec_command({cmd: `cat r1/${name}/SKILL.md`})', 'pdf', 'sheet'],
	[`await Promise.all(["ls", "cat ${pdf}"].map((cmd) => tools.exec_command({cmd})))`, 'pdf'],
	[`// Don't: tools.exec_command({cmd: "cat ${pdf}"})\nawait tools.exec_command({cmd: "ls"})`, '(tool)'],
	[`text("cat ${pdf}")`, '(tool)'],
	['const a = b + "x", b = a; tools.exec_command({cmd: `cat ${a}', '(tool)'],
])('the script %j', ([source, ...steps]) => {
	expect(script(source)).toEqual(steps);
});
