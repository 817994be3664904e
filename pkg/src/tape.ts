// Writes JavaScript values to one buffer that `src/base/json/tape.rs` reads.
import { CompactorError, type ErrorCode } from './errors.js';

const enum Tag { Null, False, True, Number, Text, List, Map, Encoded, Binary, Function, Count }

/** A length below this is one byte. Any other is this byte and four more. */
const LONG = 255;
const LONG_BYTES = 5;
/** Up to this length, a call into the encoder costs more than copying by hand. */
const SHORT_TEXT = 40;
const MAX_DEPTH = 128;
/** Media stays with the caller: only its two ends cross, for its header and its fingerprint. */
const SAMPLE_HEAD = 48 * 1024;
const SAMPLE_TAIL = 1024;
const MEDIA_KEYS = new Set(['data', 'url', 'image', 'image_url', 'file_data', 'result']);
const ENCODED = /^(?:data:[^,]{0,200};base64,|[\w+/]{256})/;
const USUAL_BYTES = 1 << 20;

/** Stand in a snapshot for the start of an array or an object, its end, and values that are not kept as they are. */
export const LIST = Symbol();
export const MAP = Symbol();
export const END = Symbol();
export const CONVERTED = Symbol();
export const FUNCTION = Symbol();

const encoder = new TextEncoder();
let bytes = new Uint8Array(1 << 16);
let view = new DataView(bytes.buffer);

function reserve(size: number): void {
  const grown = new Uint8Array(size);
  grown.set(bytes.subarray(0, size));
  bytes = grown;
  view = new DataView(grown.buffer);
}

function writeLong(at: number, length: number): void {
  bytes[at] = LONG;
  view.setUint32(at + 1, length, true);
}

/** Copies the text up to its first other character, and gives how far that was. */
function copyAscii(text: string, target: Uint8Array, start: number): number {
  const { length } = text;
  for (let read = 0; read < length; read++) {
    const code = text.charCodeAt(read);
    if (code >= 128) return read;
    target[start + read] = code;
  }
  return length;
}

/** Only one is in use at a time, since they share the buffer. */
export class Tape {
  length = 0;
  /** The characters of text written, with a few for every other value, so that endless small values run out too. */
  size = 0;
  /** Whether media is cut down to samples. */
  samples = false;
  /** The size of the media that was. */
  sampled = 0;
  /** Names the value being written, for errors. */
  subject: string | number;
  readonly #code: ErrorCode;
  readonly #limit: number;
  readonly #snapshot: unknown[];
  readonly #ancestors: object[] = [];

  /** `snapshot` gets a flat copy of what is written, for `Mirror` to compare with. */
  constructor(code: ErrorCode, subject: string, limit: number, snapshot: unknown[] = []) {
    this.#code = code;
    this.subject = subject;
    this.#limit = limit;
    this.#snapshot = snapshot;
    if (bytes.length > 4 * USUAL_BYTES) reserve(USUAL_BYTES);
  }

  /** What was written since the last time. It is valid until the next write. */
  take(): Uint8Array {
    const written = bytes.subarray(0, this.length);
    this.length = 0;
    return written;
  }

  write(value: unknown, key = ''): this {
    if (typeof value === 'string') {
      this.#snapshot.push(value);
      if (value.length > SAMPLE_HEAD + SAMPLE_TAIL && this.samples && MEDIA_KEYS.has(key) && ENCODED.test(value)) {
        this.sampled += value.length;
        this.#header(Tag.Encoded, value.length);
        this.#text(value.slice(0, SAMPLE_HEAD));
        this.#text(value.slice(-SAMPLE_TAIL));
      } else {
        this.#spend(value.length);
        this.#tag(Tag.Text);
        this.#text(value);
      }
    } else if (typeof value === 'object' && value !== null) {
      this.#object(value);
    } else {
      this.#scalar(value);
    }
    return this;
  }

  #fail(code: ErrorCode, problem: string): never {
    throw new CompactorError(code, `${typeof this.subject === 'number' ? `history[${this.subject}]` : this.subject} ${problem}.`);
  }

  #spend(size: number): void {
    this.size += size + 4;
    if (this.size > this.#limit) this.#fail('too_large', `takes the input past the limit of ${this.#limit / 1e6} million characters`);
  }

  #scalar(value: unknown): void {
    this.#spend(4);
    this.#snapshot.push(typeof value === 'function' ? FUNCTION : value);
    // Small numbers fill large results, and would take several times their JSON as floats.
    if (typeof value === 'number' && Object.is(value, value >>> 0)) {
      this.#header(Tag.Count, value);
    } else if (typeof value === 'number' || typeof value === 'bigint') {
      this.#tag(Tag.Number);
      view.setFloat64(this.length, Number(value), true);
      this.length += 8;
    } else if (typeof value === 'boolean') {
      this.#tag(value ? Tag.True : Tag.False);
    } else {
      this.#tag(typeof value === 'function' ? Tag.Function : Tag.Null);
    }
  }

  #object(value: object): void {
    this.#spend(4);
    const ancestors = this.#ancestors;
    // A cycle is only looked for once it has run out of depth, which costs nothing on sound input.
    if (ancestors.length >= MAX_DEPTH) {
      if (new Set(ancestors).size < ancestors.length) this.#fail(this.#code, 'is cyclic: it contains itself');
      this.#fail('too_large', `is nested more than ${MAX_DEPTH} levels deep`);
    }
    ancestors.push(value);
    if (Array.isArray(value)) {
      this.#items(value);
    } else if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
      this.#binary(value);
    } else if ('toJSON' in value && typeof value.toJSON === 'function') {
      this.#snapshot.push(CONVERTED);
      this.write(value.toJSON(), 'url');
    } else {
      this.#fields(value as Record<string, unknown>);
    }
    ancestors.pop();
  }

  /** Its size in bytes comes first, so that the reader can pass over it. */
  #items(list: unknown[]): void {
    this.#snapshot.push(LIST, list.length);
    this.#header(Tag.List, list.length);
    this.#room(LONG_BYTES);
    const start = (this.length += LONG_BYTES);
    for (let index = 0; index < list.length; index++) this.write(list[index]);
    writeLong(start - LONG_BYTES, this.length - start);
  }

  #fields(object: Record<string, unknown>): void {
    this.#snapshot.push(MAP);
    this.#header(Tag.Map, 0);
    const countAt = this.length - 1;
    let count = 0;
    for (const key in object) {
      const field = object[key];
      if (field === undefined) continue;
      this.size += key.length;
      this.#snapshot.push(key);
      this.#text(key);
      this.write(field, key);
      count++;
    }
    if (count < LONG) {
      bytes[countAt] = count;
    } else {
      this.#room(LONG_BYTES);
      bytes.copyWithin(countAt + LONG_BYTES, countAt + 1, this.length);
      this.length += LONG_BYTES - 1;
      writeLong(countAt, count);
    }
    this.#snapshot.push(END);
  }

  #binary(value: ArrayBufferView | ArrayBuffer): void {
    this.#snapshot.push(value);
    const all = ArrayBuffer.isView(value) ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);
    this.sampled += all.length;
    this.#header(Tag.Binary, all.length);
    for (const end of [all.subarray(0, SAMPLE_HEAD), all.subarray(SAMPLE_HEAD).subarray(-SAMPLE_TAIL)]) {
      this.#room(end.length + LONG_BYTES);
      this.#count(end.length);
      bytes.set(end, this.length);
      this.length += end.length;
    }
  }

  #room(size: number): void {
    if (this.length + size > bytes.length) reserve(Math.max(this.length + size, Math.ceil(bytes.length * 1.5)));
  }

  #tag(tag: Tag): void {
    this.#room(9);
    bytes[this.length++] = tag;
  }

  #header(tag: Tag, count: number): void {
    this.#tag(tag);
    this.#count(count);
  }

  #count(count: number): void {
    if (count < LONG) bytes[this.length] = count;
    else writeLong(this.length, count);
    this.length += count < LONG ? 1 : LONG_BYTES;
  }

  #text(text: string): void {
    this.#room(text.length + LONG_BYTES);
    // At three bytes a character, a short text's length still fits in one.
    const isShort = text.length <= SHORT_TEXT;
    const lengthAt = this.length;
    const start = lengthAt + (isShort ? 1 : LONG_BYTES);
    let read = isShort ? copyAscii(text, bytes, start) : 0;
    this.length = start + read;
    while (read < text.length) {
      this.#room(Math.min(3 * (text.length - read), text.length - read + USUAL_BYTES));
      const done = encoder.encodeInto(read ? text.slice(read) : text, bytes.subarray(this.length));
      read += done.read;
      this.length += done.written;
    }
    if (isShort) bytes[lengthAt] = this.length - start;
    else writeLong(lengthAt, this.length - start);
  }
}
