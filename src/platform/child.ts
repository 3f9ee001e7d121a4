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
	/** Ends the process and its descendants: with SIGTERM once no lock is held, and with SIGKILL if that is ignored. */
	kill(): void;
	/** Settles after the last line of output, and never rejects. */
	readonly exited: Promise<Exit>;
};

/** What it takes to end a process safely. */
export type Ending = {
	/** Files that exist while a login is being refreshed. A process that ended then would lose the new token. */
	readonly locks?: readonly string[];
	/** It is about to take a lock, and could still do so after SIGTERM. If skillwatch dies before that, it gets SIGKILL. */
	readonly isRefreshing?: boolean;
	/** Its descendants that still run in this folder end with it, even if they have left its process group. */
	readonly scope?: string;
	/** How many processes lie between the one that is started and the program, and would not pass a signal on. */
	readonly depth?: number;
};

export type ProcessSpec = Ending & {
	readonly program: string;
	readonly args: readonly string[];
	readonly env: Readonly<Record<string, string>>;
	readonly folder: string;
	readonly onLine: (line: string) => void;
};
