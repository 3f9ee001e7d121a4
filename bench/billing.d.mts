export type Tokens = {plain: number; cacheWrite: number; cacheRead: number};

export type Billing = {
	readonly bodies: readonly object[];
	readonly total: Tokens;
	bill(body: object): {readonly tokens: Tokens; readonly begin: () => void};
};

export function makeBilling(now?: () => number): Billing;
export function costOf(tokens: Tokens): number;
export function floorOf(bodies: readonly object[]): number;
