import './page.js';

const worker = new Worker(new URL('./web-worker.js', import.meta.url), { type: 'module' });
worker.addEventListener('message', ({ data }) => (document.getElementById('worker').textContent = data));
worker.addEventListener('error', ({ message }) => reportError(new Error(message ?? 'The worker did not load')));
