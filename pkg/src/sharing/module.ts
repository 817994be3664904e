import glue from 'glue:sharing';
import module from 'wasm:sharing';
import { Instance } from '../instance.js';

/** It keeps nothing between calls, so a trap loses nothing. */
export const sharingModule = new Instance(glue, module);
