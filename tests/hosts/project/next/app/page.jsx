import { check } from '../../check.js';
import { InBrowser } from './in-browser.jsx';

export default async function Page() {
  return <><output>{JSON.stringify(await check())}</output><InBrowser /></>;
}
