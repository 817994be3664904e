// A small scatter chart of bill against blind steps, in SVG so that it takes the theme's colours.
import { dollars, grouped } from '../wording.ts';

export interface Point {
  label: string;
  bill: number;
  blindSteps: number;
  /** The name of a CSS colour variable. */
  color: string;
  isChosen: boolean;
  onPick?: () => void;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

// In pixels.
const MARGIN = { top: 26, right: 18, bottom: 40, left: 52 };
const LETTER = { width: 6.4, height: 13 };
const RADIUS = 5;
const LABEL_GAP = 9;
const TICKS = 5;

function shape(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** Round figures from zero to at least `most`, no closer than `finest`. */
function ticksUpTo(most: number, finest: number): number[] {
  const rough = Math.max(most / TICKS, finest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, index) => index * step);
}

const overlap = (a: Box, b: Box): boolean => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** The first free place around a dot. A label with none is left out; the dot's tooltip still names it. */
function placeLabel(label: string, { x, y }: { x: number; y: number }, taken: Box[], chartWidth: number): Box | undefined {
  const [width, height] = [label.length * LETTER.width, LETTER.height];
  const [right, left, centre] = [x + LABEL_GAP, x - LABEL_GAP - width, Math.min(x - width / 2, chartWidth - width - 1)];
  const [above, below, level] = [y - LABEL_GAP - height, y + LABEL_GAP, y - height / 2];
  return [[centre, above], [right, level], [centre, below], [left, level], [right, above], [left, below], [right, below], [left, above]]
    .map(([boxX, boxY]) => ({ x: boxX, y: boxY, width, height }))
    .find((box) => box.x > MARGIN.left && box.x + width < chartWidth && !taken.some((other) => overlap(box, other)));
}

/** The points of `curve` are joined by a line. */
export function drawScatter(host: HTMLElement, curve: Point[], others: Point[]): void {
  const { clientWidth: width, clientHeight: height } = host;
  const points = [...others, ...curve];
  const xTicks = ticksUpTo(Math.max(...points.map(({ blindSteps }) => blindSteps)), 1);
  const yTicks = ticksUpTo(Math.max(...points.map(({ bill }) => bill)), 0.0001);
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const xOf = (blindSteps: number): number => MARGIN.left + ((right - MARGIN.left) * blindSteps) / Math.max(...xTicks);
  const yOf = (bill: number): number => bottom - ((bottom - MARGIN.top) * bill) / Math.max(...yTicks);
  const placeOf = ({ blindSteps, bill }: Point) => ({ x: xOf(blindSteps), y: yOf(bill) });

  const axes = [
    ...yTicks.flatMap((bill) => [
      shape('line', { x1: MARGIN.left, x2: right, y1: yOf(bill), y2: yOf(bill) }),
      shape('text', { x: MARGIN.left - LABEL_GAP, y: yOf(bill), 'text-anchor': 'end' }, dollars(bill)),
    ]),
    ...xTicks.map((count) => shape('text', { x: xOf(count), y: bottom + LETTER.height, 'text-anchor': 'middle' }, grouped(count))),
    shape('text', { x: 0, y: LETTER.height / 2 }, 'Input bill'),
    shape('text', { x: (MARGIN.left + right) / 2, y: height - LETTER.height / 2, 'text-anchor': 'middle' }, 'Blind steps'),
  ];
  const dots = points.toSorted((a, b) => Number(a.isChosen) - Number(b.isChosen)).map((point) => {
    const { x, y } = placeOf(point);
    const dot = shape('circle', { cx: x, cy: y, r: RADIUS, class: `${point.isChosen ? 'chosen' : ''} ${point.onPick ? 'pickable' : ''}`, style: `color: var(--${point.color})` },
      shape('title', {}, `${point.label}: ${dollars(point.bill)}, blind steps: ${grouped(point.blindSteps)}`));
    if (point.onPick) dot.addEventListener('click', point.onPick);
    return dot;
  });
  const taken = points.map(placeOf).map(({ x, y }): Box => ({ x: x - RADIUS, y: y - RADIUS, width: 2 * RADIUS, height: 2 * RADIUS }));
  const labelled: Point[] = [];
  const labels: SVGElement[] = [];
  for (const point of points.toSorted((a, b) => Number(b.isChosen) - Number(a.isChosen))) {
    const { x, y } = placeOf(point);
    // Points of the curve often coincide, and a heap of their labels would say nothing.
    const isHidden = labelled.some((other) => other.color === point.color && Math.hypot(placeOf(other).x - x, placeOf(other).y - y) < 2 * RADIUS);
    const box = isHidden ? undefined : placeLabel(point.label, { x, y }, taken, width);
    if (!box) continue;
    taken.push(box);
    labelled.push(point);
    labels.push(shape('text', { x: box.x, y: box.y + box.height / 2, class: point.isChosen ? 'label chosen' : 'label' }, point.label));
  }
  const line = shape('polyline', { points: curve.map(placeOf).map(({ x, y }) => `${x},${y}`).join(' ') });
  host.replaceChildren(shape('svg', { width, height, 'aria-hidden': 'true' }, ...axes, line, ...dots, ...labels));
}
