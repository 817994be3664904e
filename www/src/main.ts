import { setAlert } from './dom.ts';
import { onFileDrop } from './replay/sources.ts';
import { ReplayTab } from './replay/tab.ts';
import { startTabs } from './tabs.ts';
import { startTheme } from './theme.ts';
import { messageOf } from './wording.ts';

startTheme();
const replay = new ReplayTab();

// Only the live tab runs the engine on this thread, so it loads when first shown.
let live: Promise<void> | undefined;
const openTab = startTabs((panel) => {
  if (panel !== 'live') return;
  live ??= import('./live/tab.ts').then(({ startLiveTab }) => startLiveTab()).catch((error) => setAlert('live-error', `The live tab could not load: ${messageOf(error)}`));
});

onFileDrop((files) => {
  openTab('replay');
  replay.sources.offer(files);
});
