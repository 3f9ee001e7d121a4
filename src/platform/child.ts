export type Exit = {
	readonly how: string;
	readonly ok: boolean;
	readonly stderr: string;
	/** The sandbox failed, which says nothing about the process or its shot. */
	readonly lost?: boolean;
	/** The program does not exist. */
	readonly notFound?: boolean;
};

export type Child = {
	write(line: string): void;
	/** Kills the process and its descendants. */
	kill(): void;
	/** Settles after the last line of output, and never rejects. */
	readonly exited: Promise<Exit>;
};

export type ProcessSpec = {
	readonly program: string;
	readonly args: readonly string[];
	readonly env: Readonly<Record<string, string>>;
	readonly folder: string;
	readonly onLine: (line: string) => void;
};
