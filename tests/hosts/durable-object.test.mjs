import { test } from 'node:test';
import { assertSurvivesRestart } from '../support/durable-chat.mjs';

test('100 conversations of 60 turns at once, with a restart in the middle', (t) => assertSurvivesRestart(t, { conversations: 100, turns: 60 }));
