// Imports run one way: a module of the crate may use only those below it, which also rules out a circle.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { test } from 'node:test';

const SOURCE = join(import.meta.dirname, '..', 'src');
/** From the bottom up. Modules that share a layer may not use each other. */
const LAYERS = ['o200k', 'base', 'history', 'formats', 'settings', 'reading', 'state', 'request', 'select', 'policy', 'engine', 'api', 'replay conversations', 'bindings'];
const layerOf = (module) => LAYERS.findIndex((layer) => layer.split(' ').includes(module));

/** The top-level modules that code names. `depth` is how many times `super` leads from it to the crate's root. */
function modulesIn(code, depth) {
  const root = new RegExp(`(?:\\bcrate::|(?<!::)(?:super::){${depth}})(\\w+|\\{[^;]*)`, 'g');
  const shipped = code.split(/#\[cfg\(test\)\]\s+mod \w+ \{/)[0].replace(/\/\/.*/g, '');
  return [...shipped.matchAll(root)].flatMap(([, path]) => {
    let nesting = 0;
    const words = path.match(/[{}]|(?<![:\w])\w+/g);
    return words.filter((word) => (nesting += Number(word === '{') - Number(word === '}')) <= 1 && /\w/.test(word));
  });
}

test('every way to name a module is seen', () => {
  const code = 'use crate::{base::{hash, text}, state};\nfn f() { crate::engine::run(); super::super::policy::of(); super::sibling(); } // crate::api';
  assert.deepEqual(modulesIn(code, 2), ['base', 'state', 'engine', 'policy']);
});

test('no module uses one above it or beside it', () => {
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith('.rs') && !/(^lib|\btests)\.rs$/.test(file));
  const upward = files.flatMap((file) => {
    const steps = file.replace(/(\Wmod)?\.rs$/, '').split(sep);
    assert.ok(layerOf(steps[0]) >= 0, `${steps[0]} has no layer`);
    const used = modulesIn(readFileSync(join(SOURCE, file), 'utf8'), steps.length).filter((module) => module !== steps[0]);
    // A name that is no module's is one that the root exports from the top.
    return used.filter((module) => layerOf(module) < 0 || layerOf(module) >= layerOf(steps[0])).map((module) => `${file} uses ${module}`);
  });
  assert.ok(files.length > 50);
  assert.deepEqual(upward, []);
});
