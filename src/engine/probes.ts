import {posix} from 'node:path';
import QuickLru from 'quick-lru';
import type {Arm, ArmChoice} from '../core/arm.ts';
import type {Expectation} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import type {InstallProblem} from '../core/install.ts';
import {memo} from '../core/memo.ts';
import {indexNames, type NameIndex} from '../core/names.ts';
import {messageOf} from '../core/problem.ts';
import type {Probe, Runner} from '../core/runner.ts';
import {withoutPlugins} from '../core/staging.ts';
import type {Store} from '../store/store.ts';
import {StoredShots} from '../store/stored-shots.ts';
import {ExpectedRequest} from './expected-request.ts';
import {fingerprintOf, guessKeyOf, probeKeyOf, setupKeyOf, storedIdentity} from './fingerprint.ts';
import {isInPlugin, mayBeSplit, pluginsOf, unsentSkills, withWholeListing} from './plugin-arms.ts';

/** What an arm's probe has told. Without a probe there is no fingerprint: shots still run, but stay in memory. */
export type Probed = {
	readonly pool: StoredShots;
	readonly lookUp: NameIndex;
	/** The variant's skills that should be listed, and are not. */
	readonly unlisted: ReadonlySet<string>;
	readonly expected?: ExpectedRequest;
	readonly fingerprint?: string;
	/** Names, in the store, the id that answers for this model. */
	readonly servedKey?: string;
	readonly failure?: string;
};

const rememberedProbes = 256;
// So many plugins are probed at once.
const pluginProbes = 4;
const noProblems: readonly InstallProblem[] = [];

/** Runs and remembers the free probe of each arm, which tells where its shots are stored, and its install test. */
export class Probes {
	private readonly running = new QuickLru<string, Promise<Probe>>({maxSize: rememberedProbes});
	private readonly found = new WeakMap<Arm, Probed>();
	private readonly installs = new WeakMap<Arm, {wait: Promise<void>; problems?: readonly InstallProblem[]}>();
	private readonly waits = new WeakMap<Arm, Promise<void>>();
	private readonly launched = new WeakMap<Arm, Promise<Arm>>();
	/** Stored probes that stand in for one that has not ended. */
	private readonly provisional = new WeakSet<Probe>();
	private readonly parts = new WeakMap<Arm, Map<string, Arm>>();
	private readonly partsByCase = new WeakMap<Arm, WeakMap<Expectation, Arm>>();
	/** The first arm with several plugins decides for all, so that the arms of a comparison are alike. */
	private overflows: Promise<boolean> | undefined;
	private isSplit = false;
	private partsProbed = 0;

	constructor(
		private readonly store: Store,
		private readonly runner: Runner,
		private readonly notify: (message: string) => void,
		private readonly build: (choice: ArmChoice) => Arm,
	) {}

	/** The arm that measures a case: this one, or a part of it with only the case's plugins. */
	armFor(arm: Arm, item: Expectation): Arm {
		const {expected} = this.of(arm);
		const isSplit = mayBeSplit(arm) && (expected ? expected.probe.isSplit : this.isSplit);
		if (!isSplit) return arm;
		const known = memo(this.partsByCase, arm, () => new WeakMap<Expectation, Arm>());
		return memo(known, item, () => this.partWith(arm, pluginsOf(arm.snapshot, item)));
	}

	private partWith(arm: Arm, plugins: readonly string[]): Arm {
		if (plugins.length === 0) return arm;
		const parts = memo(this.parts, arm, () => new Map<string, Arm>());
		return memo(parts, plugins.join(' '), () => {
			const poolKey = [arm.poolKey, ...plugins].join(' ');
			const part = this.build({...arm, whole: arm, plugins, poolKey, keepsWarm: false});
			this.showStored(part);
			return part;
		});
	}

	/** The arm, and those of its parts that are in use. */
	withParts(arm: Arm): Arm[] {
		return [arm, ...(this.parts.get(arm)?.values() ?? [])];
	}

	/** The same object comes back until the probe ends. */
	of(arm: Arm): Probed {
		const {skills} = arm.snapshot;
		return memo(this.found, arm, () => ({pool: new StoredShots(), lookUp: indexNames(skills), unlisted: new Set()}));
	}

	/** Lets the arm's last stored probe stand in for the one that is running, so that its results show at once. */
	showStored(arm: Arm): void {
		const stored = this.of(arm).expected ? undefined : this.adoptStored(arm);
		if (stored) this.provisional.add(stored);
	}

	/** Starts the arm's probe and install test, once, and settles when both end. `store: false` leaves no record. */
	run(arm: Arm, {store = true} = {}): Promise<void> {
		return memo(this.waits, arm, async () => {
			const probed = this.probe(arm).then(
				(probe) => {
					if (store) this.keep(arm, probe);
					this.adopt(arm, probe);
				},
				(error: unknown) => this.fail(arm, messageOf(error)),
			);
			await Promise.all([probed, this.testInstall(arm)]);
		});
	}

	/** Starts the arm's install test unless it has been started, and settles when that ends. */
	testInstall(arm: Arm): Promise<void> {
		if (arm.whole) return this.testInstall(arm.whole);
		const known = this.installs.get(arm);
		if (known) return known.wait;
		const tested =
			(!arm.skipsInstallTest && this.runner.testInstall?.(arm, arm.snapshot)) || Promise.resolve(noProblems);
		const wait: Promise<void> = tested.then((problems) => void this.installs.set(arm, {wait, problems}));
		this.installs.set(arm, {wait});
		return wait;
	}

	/** Empty until the test has ended. */
	installProblems(arm: Arm): readonly InstallProblem[] {
		const problems = this.installs.get(arm.whole ?? arm)?.problems;
		return problems?.length ? problems : noProblems;
	}

	/**
	 * The arm as its agent gets it. Staging rewrites manifests, so a plugin that a real session cannot load may load here,
	 * and compete with the other skills. Such a plugin is left out.
	 */
	asLaunched(arm: Arm): Promise<Arm> {
		return memo(this.launched, arm, async () => {
			const folders = await this.unloadable(arm.whole ?? arm);
			const loaded = (one: Arm): Arm =>
				folders.length === 0 ? one : {...one, staging: withoutPlugins(one.staging, folders)};
			if (!mayBeSplit(arm)) return loaded(arm);
			this.overflows ??= this.probeOnce(loaded(arm)).then(
				(probe) => unsentSkills(arm.snapshot, probe).some((skill) => isInPlugin(arm.snapshot, skill)),
				() => false,
			);
			this.isSplit = await this.overflows;
			return loaded(this.isSplit ? this.build({...arm, snapshot: withWholeListing(arm.snapshot)}) : arm);
		});
	}

	private async unloadable(arm: Arm): Promise<string[]> {
		const {plugins, skills, distribution} = arm.snapshot;
		if (plugins.length === 0 || arm.staging.plugins.length === 0) return [];
		// A baseline is tested too, or it would have a rival that the edit lacks. A stored variant keeps its last result.
		const problems = distribution
			? await this.runner.testInstall?.(arm, arm.snapshot)
			: this.store.lastProbe(probeKeyOf(arm))?.leftOut;
		const found = (problems ?? []).map(({plugin}) => plugin);
		const absent = plugins.filter(({name, folder}) => found.includes(name) || found.includes(posix.basename(folder)));
		// With no other skill there is nothing to protect, and `check` can still show the listing.
		const hasOthers = skills.some((skill) => !absent.some(({name}) => skill.name.startsWith(`${name}:`)));
		return hasOthers ? absent.map(({folder}) => folder) : [];
	}

	async runAll(arms: Iterable<Arm>): Promise<void> {
		await Promise.all([...new Set(arms)].map((arm) => this.run(arm)));
	}

	/** Uses the probe that was last stored for the arm, if there is one. It starts no process. */
	load(arm: Arm): void {
		this.adoptStored(arm);
		this.waits.set(arm, Promise.resolve());
	}

	/** Gives an arm the probe of another with the same probe key, at once if that has ended. */
	inherit(arm: Arm, from: Arm): void {
		const {expected} = this.of(from);
		if (expected) this.adopt(arm, expected.probe);
	}

	private keep(arm: Arm, probe: Probe): void {
		const {store} = this;
		const {anyVersion, identity} = arm.provider;
		for (const key of arm.task ? [probeKeyOf(arm)] : [probeKeyOf(arm), guessKeyOf(arm)]) store.keepProbe(key, probe);
		store.index.keepPool(setupKeyOf(arm), {fingerprint: fingerprintOf(arm, probe), staging: arm.staging.id});
		if (anyVersion !== undefined) store.index.keepIdentity(anyVersion, identity);
	}

	private adoptStored(arm: Arm): Probe | undefined {
		const probe = this.store.lastProbe(probeKeyOf(arm));
		if (probe) this.adopt(arm, probe);
		return probe;
	}

	// New shots must not be stored under a fingerprint that no probe has confirmed.
	private fail(arm: Arm, failure: string): void {
		const {expected} = this.of(arm);
		if (expected && this.provisional.has(expected.probe)) this.found.delete(arm);
		this.found.set(arm, {...this.of(arm), failure});
	}

	private probeOnce(arm: Arm): Promise<Probe> {
		return memo(this.running, probeKeyOf(arm), () =>
			this.runner.probe(arm.whole ? {...arm, poolKey: `plugin ${this.partsProbed++ % pluginProbes}`} : arm),
		);
	}

	private async probe(arm: Arm): Promise<Probe> {
		const launched = arm.staging.plugins.length > 0 ? await this.asLaunched(arm) : arm;
		const found = await this.probeOnce(launched);
		const probe = this.isSplit && mayBeSplit(arm) ? {...found, isSplit: true} : found;
		const absent = arm.staging.plugins.filter((folder) => !launched.staging.plugins.includes(folder));
		const leftOut = absent.map((folder) => ({plugin: posix.basename(folder)}));
		return absent.length === 0 ? probe : {...probe, leftOut: [...leftOut, ...(probe.leftOut ?? [])]};
	}

	private adopt(arm: Arm, probe: Probe): void {
		const {skills} = arm.snapshot;
		const {oldShotsProblem} = arm.provider;
		const identity = storedIdentity(arm.provider);
		const fingerprint = fingerprintOf(arm, probe);
		const pool = this.store.pool(fingerprint);
		const listed = new Set(probe.listing.map(({name}) => name));
		this.found.set(arm, {
			pool,
			fingerprint,
			expected: new ExpectedRequest(this.store, identity, probe),
			servedKey: hashOf(identity, probe.model),
			lookUp: indexNames([...skills, ...probe.listing]),
			unlisted: new Set(skills.filter(({name, hidden}) => !hidden && !listed.has(name)).map(({name}) => name)),
		});
		if (oldShotsProblem && pool.some((shots) => shots.every(({verified}) => verified === undefined)))
			this.notify(oldShotsProblem);
	}
}
