/** A WebAssembly module of ours: bytes, compiled, or a function that unpacks it. `scripts/build.mjs` picks the form for each host. */
declare module 'wasm:*' {
  const module: BufferSource | WebAssembly.Module | (() => BufferSource);
  export default module;
}

/** The vocabulary hardly shrinks, so it is never packed. */
declare module 'wasm:o200k' {
  const module: BufferSource | WebAssembly.Module;
  export default module;
}

/** A module's generated bindings, as a function that makes a copy of them. */
declare module 'glue:engine' {
  const glue: () => typeof import('../wasm/engine/engine.js');
  export default glue;
}

declare module 'glue:replay' {
  const glue: () => typeof import('../wasm/replay/replay.js');
  export default glue;
}

declare module 'glue:sharing' {
  const glue: () => typeof import('../wasm/sharing/sharing.js');
  export default glue;
}
