type Child = Node | string | false | null | undefined;

/** Makes an element. Strings become text nodes: nothing on this page is ever parsed as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Record<string, string> = {}, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found as T;
}

/** Shows `text` in an alert, or hides the alert if there is none. */
export function setAlert(id: string, text = ''): void {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

export const tag = (text: string, tone = ''): HTMLElement => element('span', { class: `tag ${tone}` }, text);

export function saveJson(fileName: string, value: unknown): void {
  const href = URL.createObjectURL(new Blob([JSON.stringify(value, null, 2)], { type: 'application/json' }));
  element('a', { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
