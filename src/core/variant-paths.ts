/** The fields of a manifest or a snapshot that hold logical paths. */
export type VariantPaths = {
	readonly skills: readonly {readonly staged: string}[];
	readonly files: readonly {readonly path: string}[];
	readonly hookPaths: readonly string[];
	readonly hooks: readonly {readonly paths: readonly string[]}[];
};

/** A copy with every logical path converted. The order of files and of keys stays the same. */
export function mapPaths<T extends VariantPaths>(variant: T, convert: (path: string) => string): T {
	return {
		...variant,
		skills: variant.skills.map((skill) => ({...skill, staged: convert(skill.staged)})),
		files: variant.files.map((file) => ({...file, path: convert(file.path)})),
		hookPaths: variant.hookPaths.map(convert),
		hooks: variant.hooks.map((hook) => ({...hook, paths: hook.paths.map(convert)})),
	};
}
