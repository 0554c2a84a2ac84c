export declare function command(args: string[], input?: string): import("child_process").SpawnSyncReturns<string>;
export declare const DOUBLE_WRITE = "{ r0 = #1; r0 = #2 }";
export declare const scale: (factor: number, name?: string) => string;
/** A function of about `lines` lines: rounds of loads, arithmetic and stores, with a branch after each. */
export declare function mixer(name: string, lines: number): string;
export declare const largeModule: (lines: number) => string;
