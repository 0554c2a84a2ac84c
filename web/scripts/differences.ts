// Prepares a WebAssembly module for compression, in the form that web/js/differences.ts undoes.

import { deflateRawSync } from "node:zlib";
import { PIECE } from "../js/differences";

/** Tables hold numbers of two and four bytes. */
const STRIDES = [2, 4];
/** Differences must pack this much better, since they lose what a piece has in common with others. */
const LEAST_GAIN = 1.1;

export function differenced(module: Uint8Array): Uint8Array {
  const pieces: Uint8Array[] = [];
  const strides: number[] = [];
  for (let start = 0; start < module.length; start += PIECE) {
    const piece = module.subarray(start, start + PIECE);
    let best = { stride: 0, bytes: piece, cost: deflateRawSync(piece).length };
    for (const stride of STRIDES) {
      const bytes = piece.map((byte, at) => byte - (piece[at - stride] ?? 0));
      const cost = LEAST_GAIN * deflateRawSync(bytes).length;
      if (cost < best.cost) best = { stride, bytes, cost };
    }
    pieces.push(best.bytes);
    strides.push(best.stride);
  }
  return Buffer.concat([Uint8Array.from(strides), ...pieces]);
}
