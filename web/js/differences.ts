// A released module starts with a stride for each of its pieces. Where that is not 0, each byte of the piece is stored as
// its difference to the byte a stride before, which makes the rising numbers of the instruction tables compress well.

export const PIECE = 2048;

/** The module itself. It takes the place of `stored`. */
export function restored(stored: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  const count = Math.ceil(stored.length / (PIECE + 1));
  const module = stored.subarray(count);
  stored.subarray(0, count).forEach((stride, nth) => {
    const piece = module.subarray(nth * PIECE, (nth + 1) * PIECE);
    for (let at = stride; stride && at < piece.length; at++) piece[at] = (piece[at] ?? 0) + (piece[at - stride] ?? 0);
  });
  return module;
}
