// The engine's WebAssembly module. All use of it goes through `engineModule.run`.
import glue from 'glue:engine';
import module from 'wasm:engine';
import { Instance } from './instance.js';
import { rescueAll } from './pool.js';

export const engineModule = new Instance(glue, module, rescueAll);
