import {join} from 'node:path';
import {expect, test} from 'vitest';
import {withEnvironment} from '../../src/platform/environment.ts';
import {changedSinceMergeBase, currentRevision, findRevision} from '../../src/project/git/refs.ts';
import {environmentFor} from '../support/environment.ts';
import {writeFiles} from '../support/scratch.ts';
import {openShop, type Shop} from '../support/shop.ts';

/** `main` and `edit` each have a commit after `base`. The project is in app/. */
async function diverged(): Promise<Shop & {base: string; root: string}> {
	const shop = await openShop({'app/a.md': '1', 'app/b.md': '1'});
	const base = shop.git('rev-parse HEAD');
	shop.git('checkout main');
	shop.commit({'app/a.md': '2'});
	shop.git('checkout edit');
	shop.commit({'app/b.md': '2'});
	return {...shop, base, root: join(shop.scratch.project, 'app')};
}

function inside<T>({scratch, model}: Shop, work: () => T, env = {}): T {
	return withEnvironment({env: environmentFor(scratch, model, {env}), cwd: scratch.project}, work);
}

test("three dots give the merge base, and only the other branch's later edits are listed", async () => {
	const shop = await diverged();
	const {root, base, git} = shop;
	inside(shop, () => {
		for (const ref of ['main...HEAD', 'main...', 'main...edit'])
			expect(findRevision(root, ref)).toEqual({name: 'main', commit: base, mergeBase: true});
		expect(findRevision(root, 'main')).toEqual({name: 'main', commit: git('rev-parse main')});
		expect(changedSinceMergeBase(root, git('rev-parse main'), ['a.md', 'b.md'])).toEqual(['a.md']);
		expect(changedSinceMergeBase(root, base, ['a.md', 'b.md'])).toEqual([]);
	});
});

test('a missing side, an unrelated history and a shallow clone each get their own advice', async () => {
	const shop = await diverged();
	const {root, git, scratch} = shop;
	git('clone --no-local --depth 1 --no-single-branch . ../shallow');
	git('checkout --orphan unrelated');
	shop.commit();
	const shallow = join(scratch.top, 'shallow');
	inside(shop, () => {
		expect(() => findRevision(root, 'mian...HEAD')).toThrow('"mian" in "mian...HEAD" is not a git ref.');
		expect(() => findRevision(root, 'main...HEAD')).toThrow(/No common ancestor.*name "main" alone/);
		expect(() => findRevision(shallow, 'main...HEAD')).toThrow('Did you mean "origin/main"?');
		expect(() => findRevision(shallow, 'origin/main...HEAD')).toThrow(/shallow clone.*fetch-depth: 0/);
	});
});

test("GitHub's merge commit is named by the branch and the commit that was pushed", async () => {
	const shop = await diverged();
	const {root, git} = shop;
	git('checkout --detach main');
	git('merge --no-edit edit');
	const env = {GITHUB_HEAD_REF: 'edit', GITHUB_SHA: git('rev-parse HEAD')};
	const read = (): unknown => inside(shop, () => currentRevision(root, ['a.md']), env);

	writeFiles(root, {'b.md': '3'});
	expect(read()).toEqual({name: 'edit', commit: git('rev-parse edit'), edited: false});
	writeFiles(root, {'a.md': '3'});
	expect(read()).toMatchObject({edited: true});
});
