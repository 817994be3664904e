/** A WebAssembly module of ours, as bytes or compiled. `scripts/build.mjs` picks the form for each host. */
declare module 'wasm:*' {
  const module: BufferSource | WebAssembly.Module;
  export default module;
}
