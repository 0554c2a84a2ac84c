// Inputs for the tests, and the command with which to compare.

import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

export function command(args: string[], input = "") {
  const backlit = process.env.BACKLIT ?? resolve(process.env.CARGO_TARGET_DIR ?? "target", "debug/backlit");
  const result = spawnSync(backlit, args, { input, encoding: "utf8", maxBuffer: 1 << 28 });
  if (result.error) throw result.error;
  return result;
}

export const DOUBLE_WRITE = "{ r0 = #1; r0 = #2 }";

export const ARM_TRIPLE = 'target triple = "armv7a-linux-gnueabihf"\n';

/** A function that no target compiles. */
export const REFUSED = `define i32 @refused(i32 %x) {
  %y = call i32 @llvm.x86.sse42.crc32.32.32(i32 %x, i32 %x)
  ret i32 %y
}
declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)
`;

export const scale = (factor: number, name = "scale") => `define i32 @${name}(i32 %x, i32 %y) {
  %product = mul i32 %x, %y
  %mixed = xor i32 %product, ${factor}
  ret i32 %mixed
}
`;

/** A function of about `lines` lines: rounds of loads, arithmetic and stores, with a branch after each. */
export function mixer(name: string, lines: number): string {
  const rounds = Math.ceil(lines / 12);
  const round = (n: number) => `round${n}:
  %from${n} = getelementptr inbounds i32, ptr %in, i32 ${n}
  %word${n} = load i32, ptr %from${n}
  %scaled${n} = mul i32 %word${n}, %state${n}
  %high${n} = lshr i32 %scaled${n}, ${(n % 29) + 1}
  %mixed${n} = xor i32 %high${n}, %word${n}
  %state${n + 1} = add i32 %mixed${n}, ${n * 37 + 5}
  %to${n} = getelementptr inbounds i32, ptr %out, i32 ${n}
  store i32 %state${n + 1}, ptr %to${n}
  %stop${n} = icmp eq i32 %state${n + 1}, %limit
  br i1 %stop${n}, label %round${rounds}, label %round${n + 1}
`;
  const body = Array.from({ length: rounds }, (_, n) => round(n)).join("\n");
  return `define i32 @${name}(ptr %in, ptr %out, i32 %state0, i32 %limit) {\n${body}round${rounds}:\n  ret i32 1\n}\n`;
}

export const largeModule = (lines: number) => Array.from({ length: lines / 300 }, (_, n) => mixer(`mix${n}`, 300)).join("\n");
