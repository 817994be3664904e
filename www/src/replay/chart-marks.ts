// What the charts draw over uPlot's lines.
import type { ReplayTurn } from 'context-compactor/replay';
import type uPlot from 'uplot';
import type { Run } from './rows.ts';

export interface MarkStyle {
  color: string;
  background: string;
  /** In CSS pixels. */
  size: number;
}

/** A triangle above each compaction, and a ring on each cache miss. `values` is the run's line. */
export function drawEvents(plot: uPlot, run: Run, values: number[], { color, background, size }: MarkStyle): void {
  const { ctx } = plot;
  const radius = size * devicePixelRatio;
  const heightAt = (index: number): number => plot.valToPos(values[Math.max(index, 0)], 'y', true);
  ctx.save();
  ctx.setLineDash([]);
  ctx.strokeStyle = color;
  ctx.lineWidth = radius / 2.5;
  for (const [index, { compacted, cacheMiss }] of run.turns.entries()) {
    const x = plot.valToPos(index + 1, 'x', true);
    if (cacheMiss) {
      ctx.fillStyle = background;
      ctx.beginPath();
      ctx.arc(x, heightAt(index), radius * 0.85, 0, 2 * Math.PI);
      ctx.fill();
      ctx.stroke();
    }
    if (compacted) {
      const tip = Math.min(heightAt(index - 1), heightAt(index)) - radius * 1.4;
      ctx.fillStyle = color;
      ctx.beginPath();
      ctx.moveTo(x, tip);
      ctx.lineTo(x - radius, tip - radius * 1.7);
      ctx.lineTo(x + radius, tip - radius * 1.7);
      ctx.fill();
    }
  }
  ctx.restore();
}

/** A tick on the axis at each blind step. */
export function drawBlindSteps(plot: uPlot, turns: ReplayTurn[], color: string): void {
  const { ctx, bbox } = plot;
  const [width, height] = [2 * devicePixelRatio, 6 * devicePixelRatio];
  ctx.save();
  ctx.fillStyle = color;
  for (const [index, { blind }] of turns.entries()) {
    if (blind) ctx.fillRect(Math.round(plot.valToPos(index + 1, 'x', true) - width / 2), bbox.top + bbox.height - height, width, height);
  }
  ctx.restore();
}

export function drawLimit(plot: uPlot, value: number, label: string, color: string): void {
  const { ctx, bbox } = plot;
  const y = Math.round(plot.valToPos(value, 'y', true));
  if (y < bbox.top) return;
  ctx.save();
  ctx.fillStyle = color;
  ctx.font = `${11 * devicePixelRatio}px ${getComputedStyle(plot.root).fontFamily}`;
  ctx.textAlign = 'left';
  ctx.textBaseline = 'bottom';
  ctx.fillText(label, bbox.left + 4 * devicePixelRatio, y - 3 * devicePixelRatio);
  ctx.globalAlpha = 0.6;
  ctx.fillRect(bbox.left, y, bbox.width, devicePixelRatio);
  ctx.restore();
}
