export declare function command(args: string[], input?: string): import("child_process").SpawnSyncReturns<string>;
export declare const DOUBLE_WRITE = "{ r0 = #1; r0 = #2 }";
export declare const ARM_TRIPLE = "target triple = \"armv7a-linux-gnueabihf\"\n";
/** A function that no target compiles. */
export declare const REFUSED = "define i32 @refused(i32 %x) {\n  %y = call i32 @llvm.x86.sse42.crc32.32.32(i32 %x, i32 %x)\n  ret i32 %y\n}\ndeclare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)\n";
export declare const scale: (factor: number, name?: string) => string;
/** A function of about `lines` lines: rounds of loads, arithmetic and stores, with a branch after each. */
export declare function mixer(name: string, lines: number): string;
export declare const largeModule: (lines: number) => string;
