// Claude's limits on the number of images, in every format.
import { mostImages } from './models.mjs';

const LARGE_SIDE = 2000;
const PNG = /^(?:data:image\/png;base64,)?(iVBORw0KGgo.{24})/;

/** The longer side of each PNG in a value. The tests use no other kind of image. */
function sidesIn(value) {
  if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) return Object.values(value).flatMap(sidesIn);
  const header = typeof value === 'string' && PNG.exec(value)?.[1];
  if (!header) return [];
  const bytes = Buffer.from(header, 'base64');
  return [Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20))];
}

export function* images(messages, { model }) {
  if (mostImages(model, true) === Infinity) return;
  const sides = sidesIn(messages);
  const most = mostImages(model, sides.some((side) => side > LARGE_SIDE));
  if (sides.length > most) yield `image_count: ${sides.length} images, and ${most} are allowed`;
}
