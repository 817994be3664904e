// Judges what `tests/package/fixture/check.js` gives on a host.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { root } from '../../scripts/shell.mjs';
import { useConda } from '../../scripts/toolchain.mjs';
import { check } from '../package/fixture/check.js';
import { openPage } from './browser.mjs';

export const FIXTURE = join(root, 'tests/package/fixture');

export async function assertChecked(json) {
  const result = JSON.parse(json);
  assert.deepEqual(result.asked, ['classify', 'summarize']);
  assert.match(JSON.stringify(result.messages), /Synthetic summary/);
  assert.match(JSON.stringify(result.messages), /Answer 3:/);
  assert.deepEqual(result.restored, result.messages);
  assert.match(result.recalled, /お茶/);
  assert.deepEqual([result.count, result.error], [4, 'invalid_history']);
  assert.deepEqual(result, await check());
}

/** Opens a page, and judges each of its `output` elements once it is filled. */
export async function assertPageChecked(browser, url) {
  const { page, errors } = await openPage(browser, url);
  const failed = new Promise((_, reject) => (errors.length > 0 ? reject(new Error(errors[0])) : page.on('pageerror', reject)));
  try {
    await Promise.race([failed, page.locator('body:has(output):not(:has(output:empty))').waitFor({ state: 'attached' })]);
    for (const json of await page.locator('output').allTextContents()) await assertChecked(json);
  } finally {
    await page.close();
  }
}

/** An environment whose PATH starts with a runtime from conda-forge. Without micromamba, skips the test and gives nothing. */
export function runtimeEnv(test, name, version) {
  const { PATH } = process.env;
  const found = useConda(`${name}-${version}`, [`${name}=${version}`]);
  const env = { PATH: process.env.PATH, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  process.env.PATH = PATH;
  return found ? env : test.skip(`micromamba is needed to install ${name} ${version}`);
}
