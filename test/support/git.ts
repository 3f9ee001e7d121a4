import {execFileSync} from 'node:child_process';

/** Runs git with none of the machine's configuration. */
export function git(cwd: string, ...args: string[]): string {
	const env = {PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1'};
	const author = ['-c', 'user.name=A', '-c', 'user.email=a@example.com'];
	return execFileSync('git', [...author, ...args], {cwd, env, encoding: 'utf8', stdio: 'pipe'}).trim();
}

/** Commits every file, in a new repository if there is none. */
export function commitAll(folder: string, subject = 'First'): void {
	git(folder, 'init', '-b', 'main');
	git(folder, 'add', '.');
	git(folder, 'commit', '-m', subject);
}
