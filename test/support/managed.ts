import {execFileSync} from 'node:child_process';
import {readdirSync, readlinkSync} from 'node:fs';
import {join} from 'node:path';
import {writeFiles, type Scratch} from './scratch.ts';

/** A command prefix under which these are the managed settings. They exist only in its own mount namespace. */
export function underManagedSettings({top}: Scratch, settings: object): string[] {
	writeFiles(top, {'managed/managed-settings.json': settings});
	// /etc is rebuilt entry by entry, so that no folder is made in the real one.
	const etc = readdirSync('/etc', {withFileTypes: true})
		.filter(({name}) => name !== 'claude-code')
		.flatMap((entry) => {
			const path = join('/etc', entry.name);
			return entry.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind-try', path, path];
		});
	const own = ['--ro-bind', join(top, 'managed'), '/etc/claude-code'];
	// By its path, since a test may hide it from the product.
	const bwrap = execFileSync('sh', ['-c', 'command -v bwrap'], {encoding: 'utf8'}).trim();
	return [bwrap, '--die-with-parent', '--dev-bind', '/', '/', '--tmpfs', '/etc', ...etc, ...own];
}
