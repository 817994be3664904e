// Imported before the package, to see the WebAssembly memory that the package keeps to itself.
const memories = [];

WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, parameters) {
    const instance = new Instance(...parameters);
    memories.push(new WeakRef(instance.exports.memory));
    return instance;
  },
});

export const wasmBytes = () => memories.reduce((total, memory) => total + (memory.deref()?.buffer.byteLength ?? 0), 0);
