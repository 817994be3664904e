import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/shell.mjs';

const PAGES = ['ai-sdk', 'langchain', 'workers', 'browser', 'sdk-loops', 'hosts', 'cloudflare-agents', 'openai-agents', 'fetch'];
const linesOf = (text) => text.split('\n').map((line) => line.trim()).filter(Boolean).join('\n');

for (const name of PAGES) {
  test(`the code in docs/${name}.md comes from files that tests run`, () => {
    const page = readFileSync(join(root, 'docs', `${name}.md`), 'utf8');
    const blocks = [...page.matchAll(/^(?:<!-- from (.+) -->\n)?```(?:ts|js|html)\n([^]*?)^```/gm)];
    assert.ok(blocks.length > 0);
    for (const [, source, code] of blocks) {
      assert.ok(source, `this block names no source:\n${code}`);
      const original = linesOf(readFileSync(join(root, source), 'utf8'));
      for (const excerpt of code.split(/^ *\/\/ …$/m)) assert.ok(original.includes(linesOf(excerpt)), `${source} does not hold:\n${excerpt}`);
    }
  });
}
