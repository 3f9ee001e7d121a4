// For a git URL, npm runs `npm install` in a temporary clone. That inner install inherits --global, so it replaces the
// package's global folder with a link to the clone. The outer npm would unpack through the link, and then delete the clone.
//
// package.json has "bundleDependencies" for the same reason. npm unpacks such a package before its dependencies. Otherwise
// it would be writing them into the folder while the inner install deletes it. In a global install, npm 10 then treats
// every package that package.json does not call optional as required. So that file also names Claude Code's package for each
// platform, or npm 10 would download all of them.
import {lstatSync, mkdirSync, realpathSync, unlinkSync} from 'node:fs';
import {join} from 'node:path';

/** Puts an empty folder back in place of the inner install's link, if it made one. */
export function removeLinkToClone(name, clone) {
	const prefix = process.env.npm_config_global_prefix;
	if (!prefix) return;
	const folder = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
	if (!linksTo(folder, clone)) return;
	unlinkSync(folder);
	mkdirSync(folder);
}

function linksTo(link, target) {
	try {
		return lstatSync(link).isSymbolicLink() && realpathSync(link) === realpathSync(target);
	} catch {
		return false;
	}
}
