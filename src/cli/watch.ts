export async function watch(): Promise<0> {
	return 0;
}
