/** Remembers one value for each object, until one of the other inputs that it was made from is another. */
export class Latest<Value> {
	private readonly known = new WeakMap<object, {readonly inputs: readonly unknown[]; readonly value: Value}>();

	of(key: object, inputs: readonly unknown[], make: () => Value): Value {
		const known = this.known.get(key);
		if (known?.inputs.every((input, index) => input === inputs[index])) return known.value;
		const value = make();
		this.known.set(key, {inputs, value});
		return value;
	}
}
