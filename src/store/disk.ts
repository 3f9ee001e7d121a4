/** How the files of a store reach the disk. */
export type Disk = {
	/** Makes a folder of the store, or throws. */
	readonly makeFolder: (path: string) => void;
	readonly onTrouble: (error: unknown) => void;
};
