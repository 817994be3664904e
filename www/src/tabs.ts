import { byId } from './dom.ts';

const tabs = [...document.querySelectorAll<HTMLElement>('[role=tab]')];
const panelOf = (tab: HTMLElement): string => tab.getAttribute('aria-controls') ?? '';

/** Wires the tabs to the address's hash, so that each can be linked to. Gives a function that opens one. */
export function startTabs(onShow: (panel: string) => void): (panel: string) => void {
  function show(panel: string): void {
    const chosen = tabs.find((tab) => panelOf(tab) === panel) ?? tabs[0];
    for (const tab of tabs) {
      tab.setAttribute('aria-selected', String(tab === chosen));
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(panelOf(tab)).hidden = tab !== chosen;
    }
    onShow(panelOf(chosen));
  }
  function open(panel: string): void {
    history.replaceState(null, '', `#/${panel}`);
    show(panel);
  }

  for (const [index, tab] of tabs.entries()) {
    tab.addEventListener('click', () => open(panelOf(tab)));
    tab.addEventListener('keydown', (event) => {
      const target = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
      if (target === undefined) return;
      event.preventDefault();
      tabs.at(target)?.focus();
      tabs.at(target)?.click();
    });
  }
  const followHash = (): void => show(location.hash.slice('#/'.length));
  addEventListener('hashchange', followHash);
  followHash();
  return open;
}
