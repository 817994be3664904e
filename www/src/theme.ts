import { byId, element } from './dom.ts';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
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

/** Follows the system's theme, which the button overrides. */
export function startTheme(): void {
  const button = byId('theme');
  const apply = (isDark: boolean): void => {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    button.setAttribute('aria-pressed', String(isDark));
    for (const listener of listeners) listener();
  };
  button.addEventListener('click', () => apply(document.documentElement.dataset.theme !== 'dark'));
  systemIsDark.addEventListener('change', () => apply(systemIsDark.matches));
  apply(systemIsDark.matches);
}
