// What the charts draw over uPlot's lines.
import type { ReplayRun } from 'context-compactor/replay';
import type uPlot from 'uplot';

export interface MarkStyle {
  color: string;
  background: string;
  /** In CSS pixels. */
  size: number;
}

/** A triangle above each compaction, and a ring on each cache miss. `values` is the run's line. */
export function drawEvents(plot: uPlot, run: ReplayRun, values: number[], { color, background, size }: MarkStyle): void {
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
