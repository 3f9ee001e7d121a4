/** A 52-bit hash of an id. It takes less memory than the id, which as a piece of a line would keep the whole line. */
export function keyOf(id: string): number {
	let [high, low] = [0, 0];
	for (let index = 0; index < id.length; index++) {
		high = Math.imul(high ^ id.charCodeAt(index), 0x01_00_01_93);
		low = (Math.imul(low, 31) + id.charCodeAt(index)) | 0;
	}
	return (high >>> 0) * 2 ** 20 + (low & 0xf_ff_ff);
}
