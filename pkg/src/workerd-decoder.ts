// workerd decodes ASCII some ten times faster than a text with even one other character, which most records have.
// In pieces, recorded prompts and records take half the time. `scripts/build.mjs` gives this to the bindings there.
const PIECE_BYTES = 1024;

export class TextDecoder extends globalThis.TextDecoder {
  override decode(bytes = new Uint8Array()): string {
    if (bytes.length <= PIECE_BYTES) return super.decode(bytes);
    const pieces: string[] = [];
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      pieces.push(super.decode(bytes.subarray(start, start + PIECE_BYTES), { stream: start + PIECE_BYTES < bytes.length }));
    }
    return pieces.join('');
  }
}
