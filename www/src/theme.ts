import { byId, element } from './dom.ts';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const STORAGE_KEY = 'context-compactor-theme';
const listeners: (() => void)[] = [];

export function onThemeChange(listener: () => void): void {
  listeners.push(listener);
}

/** A CSS colour variable as it resolves in the current theme, for drawing on a canvas. */
export function themeColor(name: string): string {
  const probe = document.body.appendChild(element('span', { style: `color: var(--${name})`, hidden: '' }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** A browser that blocks storage throws, and then a choice lasts only until the page is left. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** Follows the system's theme until the button overrides it. */
export function startTheme(): void {
  const button = byId('theme');
  let chosen = withStorage((storage) => storage.getItem(STORAGE_KEY));
  const isDark = (): boolean => (chosen ? chosen === 'dark' : systemIsDark.matches);
  const apply = (): void => {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
    button.setAttribute('aria-pressed', String(isDark()));
    for (const listener of listeners) listener();
  };
  button.addEventListener('click', () => {
    const theme = isDark() ? 'light' : 'dark';
    chosen = theme;
    withStorage((storage) => storage.setItem(STORAGE_KEY, theme));
    apply();
  });
  systemIsDark.addEventListener('change', apply);
  apply();
}
