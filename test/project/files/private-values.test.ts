import {join} from 'node:path';
import {expect, test} from 'vitest';
import {privateValuesIn, readPrivateValues} from '../../../src/project/files/private-values.ts';
import {readProject} from '../../../src/project/project.ts';
import {Redactor} from '../../../src/store/redactor.ts';
import {makeScratch, skill, wiring, writeFiles} from '../../support/scratch.ts';

function redactWith(file: string, content: string | Buffer, text: string): string {
	return new Redactor(privateValuesIn(file, Buffer.from(content))).text(text);
}

test.for<[file: string, content: string | Buffer, printed: string]>([
	['.env', 'DB_PASSWORD=swordfish', 'swordfish'],
	['.env', '\uFEFFA=1\r\nexport DB_PASS = "two words" # old\r\n', 'two words'],
	['.env', "TOKEN='a$b#c d'\n", 'a$b#c d'],
	['.env', 'TOKEN=plum#tree # why\n', 'plum#tree'],
	['.env', 'TOKEN=plum#tree\n', 'plum'],
	['.env', '# OLD_TOKEN=retired\n', 'retired'],
	['.env', String.raw`SECRET="say \"when\""`, 'say "when"'],
	['.env', 'CERT="first0line0of0the0key\nsecond0line0of0the0key"', 'second0line0of0the0key'],
	['.env', Buffer.from('\uFEFFPIN=482913\r\n', 'utf16le'), '482913'],
	['.env', 'INTERNAL=zebra-4821-quartz', 'zebra-4821-quartz'],
	['.env', 'WHATEVER=9f8e7d6c5b4a3210', '9f8e7d6c5b4a3210'],
	['.env', 'PHRASE=correct-horse-battery-staple', 'correct-horse-battery-staple'],
	['.env', 'DATABASE_URL=postgres://app:p%40ssphrase@db:5432/shop', 'p@ssphrase'],
	['.env', 'REDIS_URL="redis://:ab/cd@ef@cache"', 'ab/cd@ef'],
	['.env', 'SENTRY=https://0a1b2c3d4e5f6a7b8c@errors.test/12', '0a1b2c3d4e5f6a7b8c'],
	['.env', 'CONNECTION="Server=db;Password=lantern;Port=1"', 'lantern'],
	['.npmrc', '//registry.test/:_authToken=opaque', 'opaque'],
	['config.json', '{\n\t// local\n\t"db": {"password": "caf\\u00e9 noir"}, "tokens": ["abcd"],\n}', 'café noir'],
	['config.json', '{"tokens": ["abcd"]}', 'abcd'],
	['local.yaml', 'db:\n  - {user: a, password: marmalade}\n', 'marmalade'],
	['local.yml', 'api_key: >-\n  folded\n', 'folded'],
	['local.toml', '[db]\npassword = "marmalade"\n', 'marmalade'],
	['token.txt', 'opaquevalue\n', 'opaquevalue'],
])('a value in %s is hidden where it stands alone: %s', ([file, content, printed]) => {
	expect(redactWith(file, content, `It is ${printed}.`)).toBe('It is [redacted].');
});

test.for([
	'DEBUG=true',
	'PORT=3000',
	'NODE_ENV=development',
	'USE_AUTH=false',
	'MAX_TOKEN=4096',
	'DB_PASSWORD=postgres',
	'REGION=ap-southeast-2',
	'MODEL=claude-haiku-4-5',
	'HOST=db1.internal.test',
	'APP=billing-service',
	'TITLE=Shop for 2 people',
	'API=http://localhost:3000/api/v1',
	'SSH_KEY=/home/me/.ssh/id_ed25519',
	'SINCE=2026-01-31',
	'TOKEN=${OTHER_TOKEN}',
])('the ordinary value of %s stays', (line) => {
	expect(privateValuesIn('.env', Buffer.from(line))).toEqual([]);
});

test('a short secret stays inside a longer word', () => {
	expect(redactWith('.env', 'PASSWORD=plum', String.raw`plumber plum a\nplum`)).toBe(
		String.raw`plumber [redacted] a\n[redacted]`,
	);
});

test('values come from staged private files, files of variables and files that a hook names, and are no skill name', () => {
	const scratch = makeScratch({
		'.gitignore': '*.local.*\n',
		'.claude/skills/pdf-forms/SKILL.md': skill('Fill in forms'),
		'.claude/hooks/db.local.json': {password: 'staged'},
		'.claude/hooks/tracked.json': {password: 'tracked'},
		'.env.local': 'A_TOKEN=beside\nSKILL_KEY=pdf-forms',
		'.env.example': 'A_TOKEN=yourtoken',
		'far/away.local.yaml': 'password: named',
		'far/unused.local.yaml': 'password: unused',
	});
	writeFiles(scratch.project, {
		'.claude/hooks/show.sh': `cat "${join(scratch.project, 'far/away.local.yaml')}"`,
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: 'sh .claude/hooks/show.sh'})},
	});
	const {snapshot} = readProject({root: scratch.project, user: false, hookFiles: [], cases: [], hooks: []});
	expect(readPrivateValues(scratch.project, snapshot).toSorted()).toEqual(['beside', 'named', 'staged']);
});
