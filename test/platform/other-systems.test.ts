// The branches for Windows, WSL and macOS, run on any system.
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {chmodSync, lstatSync, readFileSync, readlinkSync, realpathSync, symlinkSync} from 'node:fs';
import {join, posix, win32} from 'node:path';
import {expect, onTestFinished, test} from 'vitest';
import {taskArguments} from '../../src/agents/claude-code/staging/arguments.ts';
import {editorCommand, findOnPath} from '../../src/platform/find-executable.ts';
import {createLink} from '../../src/platform/write-files.ts';
import {findClaude} from '../../src/presets/find-claude.ts';
import {movePaths} from '../../src/project/git/snapshot.ts';
import {pathNamedBy} from '../../src/project/hooks/hook-scripts.ts';
import {lacksFileEvents} from '../../src/project/watcher.ts';
import {pathsIn} from '../../src/rules/paths.ts';
import {makeScratch} from '../support/scratch.ts';

const root = String.raw`C:\my work`;

test.for<[string, boolean]>([
	[String.raw`.claude\hooks\a.ps1`, true],
	[String.raw`"$CLAUDE_PROJECT_DIR\.claude\hooks\a.ps1"`, false],
	[String.raw`"%CLAUDE_PROJECT_DIR%\.claude\hooks\a.ps1"`, false],
	[String.raw`$env:CLAUDE_PROJECT_DIR\.claude\hooks\a.ps1`, false],
	[String.raw`"C:\my work\.claude\hooks\a.ps1"`, false],
	[String.raw`C:\\my\ work\\.claude\\hooks\\a.ps1`, false],
	['"/C/my work/.claude/hooks/a.ps1"', false],
])('on Windows, a hook names its script as %s', ([word, isRelative]) => {
	const source = win32.join(root, '.claude/hooks/a.ps1');
	expect(pathNamedBy(word, root, win32)).toEqual({source, isRelative, isInPackages: false});
});

test("a script among the project's packages is recognized, and a project inside node_modules is none", () => {
	expect(pathNamedBy(String.raw`node_modules\.bin\tsx`, root, win32)?.isInPackages).toBe(true);
	expect(pathNamedBy('hooks/a.sh', '/app/node_modules/kit', posix)?.isInPackages).toBe(false);
});

test("settings of a checkout name its own scripts, in each of Windows' spellings", () => {
	const json = JSON.stringify([String.raw`C:\my work\a.js`, 'C:/my work/a.js', String.raw`C:\my work 2\a.js`]);
	expect(JSON.parse(movePaths(json, root, String.raw`D:\copy`, win32.sep))).toEqual([
		String.raw`D:/copy\a.js`,
		'D:/copy/a.js',
		String.raw`C:\my work 2\a.js`,
	]);
});

test("a prompt names a file by the project's Windows path, which has a space", () => {
	expect(pathsIn(String.raw`Fix C:\my work\src\a.ts now`, root)).toEqual(['src/a.ts']);
});

test.for([
	[root, '//c/my work'],
	['/tmp/stage', '//tmp/stage'],
])("an eval's permission rules name %s as %s", ([stage = '', written]) => {
	const args = taskArguments({kind: 'answer', tools: ['Read', 'Write'], timeoutMs: 1, env: {}}, stage);
	expect(args.slice(-2)).toEqual([`Read(${written}/plugins/**)`, `Edit(${written}/project/**)`]);
});

test('without Developer Mode a folder gets a junction, and a file a copy or a message', () => {
	const {project} = makeScratch({'skills/a.md': 'A'});
	const symlink: typeof symlinkSync = (target, path, type) => {
		if (type !== 'junction') throw Object.assign(new Error('not permitted'), {code: 'EPERM'});
		symlinkSync(target, path);
	};
	const link = (target: string, name: string, mayCopy: boolean): void =>
		createLink(target, join(project, name), {mayCopy, platform: 'win32', symlink});

	link('skills', 'folder', false);
	expect(readlinkSync(join(project, 'folder'))).toBe(join(project, 'skills'));
	link('skills/a.md', 'copy', true);
	expect([lstatSync(join(project, 'copy')).isFile(), readFileSync(join(project, 'copy'), 'utf8')]).toEqual([true, 'A']);
	expect(() => link('skills/a.md', 'file', false)).toThrow('Developer Mode');
});

test("on Windows, the editor's arguments are split from its name, which may have spaces", () => {
	const program = join(makeScratch({'Program Files/np.exe': ''}).project, 'Program Files/np.exe');
	chmodSync(program, 0o755);
	expect(editorCommand('code --wait', 'win32')).toEqual(['code', '--wait']);
	expect(editorCommand(String.raw`"C:\A B\np.exe" -n`, 'win32')).toEqual([String.raw`C:\A B\np.exe`, '-n']);
	expect(editorCommand(`'C:/A B/np.exe' -n`, 'win32')).toEqual(['C:/A B/np.exe', '-n']);
	expect(editorCommand(`${program} -n`, 'win32')).toEqual([program, '-n']);
});

test('a Windows drive under WSL is polled, and other folders are not', () => {
	expect(lacksFileEvents('/mnt/c', () => ({type: 0x01_02_19_97}))).toBe(process.platform === 'linux');
	expect(lacksFileEvents('/home', () => ({type: 0xef_53}))).toBe(false);
});

test('on macOS, llm-eval finds the program that runs it', async () => {
	const [sleep = ''] = findOnPath('sleep');
	const child = spawn(sleep, ['60'], {env: {}, argv0: 'sleep'});
	onTestFinished(() => void child.kill());
	await once(child, 'spawn');
	expect(findClaude({CLAUDE_PID: String(child.pid)}, 'darwin')).toBe(realpathSync(sleep));
	expect(findClaude({CLAUDE_PID: String(process.pid)}, 'darwin')).toBe('claude');
});

test("on Windows, llm-eval starts the program behind npm's claude.cmd", () => {
	const program = 'npm/node_modules/@anthropic-ai/claude-code/bin/claude.exe';
	const {project} = makeScratch({'npm/claude.cmd': '', [program]: ''});
	for (const env of [{PATH: join(project, 'npm')}, {SKILLWATCH_CLAUDE: join(project, 'npm/claude.cmd')}])
		expect(findClaude(env, 'win32')).toBe(join(project, program));
});
