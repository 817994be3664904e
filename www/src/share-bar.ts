import { element } from './dom.ts';
import { abbreviated } from './wording.ts';

export interface Share {
  label: string;
  /** A class that colours the share. */
  tone: string;
  tokens: number;
}

/** A bar that is divided among the shares, and its key. */
export function shareBar(shares: Share[], figure = abbreviated): HTMLElement[] {
  const segments = shares.filter(({ tokens }) => tokens > 0).map(({ tone, tokens }) => element('span', { class: tone, style: `flex-grow: ${tokens}` }));
  const labels = shares.map(({ label, tone, tokens }) => element('li', { class: tone }, `${label} `, element('b', {}, figure(tokens))));
  return [element('div', { class: 'share-bar' }, ...segments), element('ul', { class: 'shares' }, ...labels)];
}
