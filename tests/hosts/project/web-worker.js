import { check } from './check.js';

check().then((result) => postMessage(JSON.stringify(result)), reportError);
