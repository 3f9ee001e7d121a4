import {expect, test} from 'vitest';
import {readCatalog} from '../../../src/agents/codex/request.ts';

test.for([
	['- pdf: Can merge (file: r1/pdf/SKILL.md)', 'pdf', 'Can merge', '/skills/pdf/SKILL.md'],
	['- pdf: (file: r1/other/SKILL.md)', 'pdf', null, '/skills/other/SKILL.md'],
	['- a:b: Use: a (file: x) too (file: /c (1)/SKILL.md)', 'a:b', 'Use: a (file: x) too', '/c (1)/SKILL.md'],
	['- pdf [r1]: Can merge', 'pdf', 'Can merge', '/skills/pdf/SKILL.md'],
	['- pdf [r1]', 'pdf', null, '/skills/pdf/SKILL.md'],
])('the entry %j', ([line, name, description, file]) => {
	const text = `<skills_instructions>\n### Skill roots\n- \`r1\` = \`/skills\`\n### Available skills\n${line}\n### How to use\n- Read: it (file: x)\n</skills_instructions>`;
	expect(readCatalog(text).skills).toEqual([{name, description, file}]);
});
