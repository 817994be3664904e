import { defineConfig } from 'vite';

export default defineConfig({
  // Relative addresses let the built page be served from any folder.
  base: './',
  worker: { format: 'es' },
  // The package carries its WebAssembly inline, so its chunks are large by design.
  build: { chunkSizeWarningLimit: 2500 },
});
