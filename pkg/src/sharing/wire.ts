// `src/conversations/wire`, with types.
import { sharingModule } from './module.js';
import type { Format } from '../types.js';

export interface WireRequest {
  format: Format;
  model: string;
  historyField: string;
  systemField: string | null;
  scopeFields: string[];
  offsets: number[];
}

export interface Pass {
  reason: 'body' | 'provider_history' | 'provider_compaction';
  message: string;
}

export interface WireReply {
  text: string;
  calls: string[];
  finishReason: string | null;
  usage: Record<string, unknown>;
  error: string | null;
  isPastPreamble: boolean;
}

export function isKnownRoute(path: string): boolean {
  return sharingModule.run((wasm) => wasm.isKnownRoute(path));
}

export function readRequest(path: string, body: Uint8Array): WireRequest | Pass {
  return JSON.parse(sharingModule.run((wasm) => wasm.readWireRequest(path, body)));
}

export function readReply(path: string, body: string): WireReply {
  return JSON.parse(sharingModule.run((wasm) => wasm.readWireReply(path, body)));
}

export function summaryBody(path: string, agents: string, maxTokens: number, overPrefix: boolean, model: string | undefined): string {
  return sharingModule.run((wasm) => wasm.summaryBody(path, agents, maxTokens, overPrefix, model));
}

export function pathFor(path: string, model: string): string {
  return sharingModule.run((wasm) => wasm.pathFor(path, model));
}
