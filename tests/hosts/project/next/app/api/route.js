import { check } from '../../../check.js';

export const POST = async () => Response.json(await check());
