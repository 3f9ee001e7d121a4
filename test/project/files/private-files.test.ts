import {chmodSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {execaSync} from 'execa';
import {expect, test, vi} from 'vitest';
import {readProject, type ProjectOptions} from '../../../src/project/project.ts';
import {readFrom} from '../../support/cases.ts';
import {link} from '../../support/links.ts';
import {skill, wiring, writeFiles, type Files} from '../../support/scratch.ts';

const plugin: Files = {'.claude-plugin/plugin.json': {name: 'kit'}, 'skills/pdf/SKILL.md': skill('PDFs')};

function open(files: Files): ProjectOptions {
	vi.stubEnv('XDG_CONFIG_HOME', undefined);
	return readFrom(files).options;
}

function git(cwd: string, ...args: string[]): void {
	execaSync('git', args, {cwd, env: {PATH: process.env.PATH, HOME: process.env.HOME}, extendEnv: false});
}

function privateIn(options: ProjectOptions): string[] {
	return readProject(options)
		.snapshot.files.flatMap((file) => (file.private ? [file.origin] : []))
		.sort();
}

test.each(['a repository', 'a repository without git', 'a plain folder'])('in %s, all ignore rules apply', (kind) => {
	const options = open({
		...plugin,
		'.gitignore': '.envrc\n*.env\nvault/\n',
		'.envrc': 'A',
		':odd name.env': 'B',
		'vault/deep/key.txt': 'C',
		'lib/.gitignore': '/nested.json\n!sample.env\n',
		'lib/nested.json': 'D',
		'lib/sample.env': 'Public',
		'skills/pdf/prod.env': 'E',
		'skills/pdf/notes.md': 'Public',
		'hooks/mine/hooks.json': {hooks: {}},
		'hooks/mine/prod.env': 'F',
		'global.txt': 'G',
	});
	writeFiles(join(dirname(options.root), 'home'), {'.config/git/ignore': 'global.txt\n'});
	if (kind !== 'a plain folder') git(options.root, 'init');
	if (kind === 'a repository without git') vi.stubEnv('PATH', '');

	expect([...new Set(privateIn(options))]).toEqual([
		'.envrc',
		':odd name.env',
		'global.txt',
		'hooks/mine/prod.env',
		'lib/nested.json',
		'skills/pdf/prod.env',
		'vault/deep/key.txt',
	]);
});

test('git decides: its excludes, a parent folder, tracked files, a nested repository and links', () => {
	const options = open({
		...plugin,
		...Object.fromEntries(['excluded', 'configured', 'parent', 'tracked'].map((name) => [`${name}.txt`, name])),
		'inner/.gitignore': 'own.txt\n',
		'inner/own.txt': 'Inner',
	});
	const top = dirname(options.root);
	git(top, 'init');
	git(join(options.root, 'inner'), 'init');
	writeFiles(top, {
		'.gitignore': 'parent.txt\ntracked.txt\nignored-link\nhidden/\n',
		'.git/info/exclude': 'excluded.txt\n',
		'home/.gitconfig': '[core]\n\texcludesFile = ~/rules\n',
		'home/rules': 'configured.txt\n',
		'hidden/key.txt': 'Key',
		'open/key.txt': 'Key',
	});
	link(options.root, 'to-ignored', '../hidden/key.txt');
	link(options.root, 'ignored-link', '../open');
	git(options.root, 'add', '--force', 'tracked.txt');

	expect(privateIn(options)).toEqual([
		'configured.txt',
		'excluded.txt',
		'ignored-link/key.txt',
		'inner/own.txt',
		'parent.txt',
		'to-ignored',
	]);
});

test('in an ignored .claude, skills and hook scripts are stored, and what they only read is not', () => {
	const command = [
		'source "$CLAUDE_PROJECT_DIR/.claude/hooks/secrets.sh"',
		'. ./.envrc',
		'node --env-file ./prod.env "$CLAUDE_PROJECT_DIR"/.claude/hooks/check-secrets.js',
		'bash .claude/hooks/nudge',
	].join(' && ');
	const stored = ['skills/pdf/docs/forms.md', 'hooks/check-secrets.js', 'hooks/nudge', 'hooks/lib.js', 'agents/a.md'];
	const withheld = ['hooks/mine.sh', 'hooks/secrets.sh', 'skills/pdf/config.json', 'skills/pdf/notes.local.md'];
	const options = open({
		'.gitignore': '.claude/\n.envrc\nprod.env\n',
		'.envrc': '#!/bin/sh\nexport A=1\n',
		'prod.env': 'B=1',
		'.claude/skills/pdf/SKILL.md': skill('PDFs'),
		'.claude/settings.local.json': {hooks: wiring({UserPromptSubmit: command})},
		...Object.fromEntries([...stored, ...withheld].map((name) => [`.claude/${name}`, name])),
	});
	git(options.root, 'init');
	chmodSync(join(options.root, '.claude/hooks/mine.sh'), 0o600);

	expect(privateIn(options)).toEqual([...withheld.map((name) => `.claude/${name}`), '.envrc', 'prod.env']);
	expect(readProject(options).snapshot.files).toHaveLength(stored.length + withheld.length + 3);
});
