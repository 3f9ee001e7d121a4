import {join} from 'node:path';
import {expect, test} from 'vitest';
import {planInstall, planRemoval} from '../../../src/project/edit/install-hook.ts';
import {findHook} from '../../../src/project/hooks/find-hook.ts';
import {readProject} from '../../../src/project/project.ts';
import {readFrom} from '../../support/cases.ts';
import {readFiles, wiring, writeFiles, type Files} from '../../support/scratch.ts';

const settings = '.claude/settings.json';
const echo = {type: 'command', command: 'echo hello'};

function open(files: Files, name: string): {root: string; install: () => void; remove: () => void} {
	const options = {...readFrom(files).options, hooks: [name]};
	return {
		root: options.root,
		install: () => planInstall(readProject(options).snapshot, name, options, false).apply(),
		remove: () => planRemoval(readProject(options).snapshot, name, options).apply(),
	};
}

test('hook folders of one name each keep their own files', () => {
	const folders = ['hooks/mine', 'old/mine', 'older/mine'];
	const hooks = wiring({UserPromptSubmit: 'cat "${CLAUDE_PLUGIN_ROOT}/say.txt"'});
	const {options} = readFrom(
		Object.assign({}, ...folders.map((folder) => ({[`${folder}/hooks.json`]: {hooks}, [`${folder}/say.txt`]: folder}))),
	);
	const {snapshot} = readProject({...options, hooks: folders});

	const said = folders.map((name) => {
		const {wiring: wired, files} = findHook(snapshot, name);
		const command = wired.hooks[0]?.handler.command?.replace('${CLAUDE_PROJECT_DIR}', 'project');
		return files.find(({path}) => command === `cat "${path}"`)?.content.toString();
	});
	expect(said).toEqual(folders);
});

test('one command under two matchers is installed under both', () => {
	const hooks = {SessionStart: ['startup', 'compact'].map((matcher) => ({matcher, hooks: [echo]}))};
	const {root, install} = open({'hooks/mine/hooks.json': {hooks}}, 'mine');
	install();
	install();
	expect(JSON.parse(readFiles(root)[settings] ?? '')).toEqual({hooks});
});

test('removing a hook also removes the wiring that does not name its folder', () => {
	const hooks = wiring({SessionStart: 'echo hello', UserPromptSubmit: 'cat "${CLAUDE_PLUGIN_ROOT}/say.txt"'});
	const {root, install, remove} = open({'hooks/mine/hooks.json': {hooks}, 'hooks/mine/say.txt': 'Hi'}, 'mine');
	install();
	remove();
	expect(readFiles(join(root, '.claude'))).toEqual({});
});

test('installing a script from .claude/hooks does not copy the installed hooks into themselves', () => {
	const {root, install} = open({'.claude/hooks/say.sh': '#!/bin/sh\n'}, '.claude/hooks/say.sh');
	install();
	const once = readFiles(root);
	install();
	expect(readFiles(root)).toEqual(once);
});

test('a script outside the project is installed under the path that the hook gives it', () => {
	const {root, install} = open({}, 'mine');
	const hooks = wiring({UserPromptSubmit: 'sh ~/bin/say.sh'});
	writeFiles(root, {'hooks/mine/hooks.json': {hooks}, '../home/bin/say.sh': 'echo hello'});
	install();
	expect(JSON.parse(readFiles(root)[settings] ?? '')).toEqual({hooks});
});

test('settings with a duplicate "hooks" key are not changed, since Claude Code reads only the last', () => {
	const text = '{"hooks": {}, "hooks": {"Stop": []}}';
	const {root, install} = open({[settings]: text}, 'simple');
	expect(install).toThrow(/Duplicate key "hooks"/);
	expect(readFiles(root)).toEqual({[settings]: text});
});
