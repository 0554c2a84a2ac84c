// What web/scripts/bundle.ts supplies.

/** The file name of the page's module, which holds a hash of its content. */
declare const INTERFACE_WASM: string;

/** The file name of the worker that runs clang. Empty if the site was built without it. */
declare const CLANG_WORKER: string;

/** The files of static/include/, by name. */
declare module "built:headers" {
  const headers: Record<string, string>;
  export default headers;
}

declare module "built:compilers" {
  const files: Record<import("./messages").ModuleName, import("./queue").WorkerFiles>;
  export default files;
}

declare module "built:widget-styles" {
  const css: string;
  export default css;
}

/** The group of examples that greets a newcomer. */
declare module "built:first-examples" {
  const examples: { id: string }[];
  export default examples;
}

declare module "built:examples" {
  const examples: unknown[];
  export default examples;
}

/** web/src/main.rs */
declare module "built:interface" {
  export default function load(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  export class Playground {
    constructor(root: Element, examples: unknown[]);
    setExamples(examples: unknown[]): void;
  }
  export class Widget {
    constructor(root: Element);
    /** Starts again from these attributes. */
    configure(attributes: unknown, host: unknown): void;
    /** Shows nothing, and forgets its host. */
    clear(): void;
  }
}

/** web/worker/src/lib.rs */
declare module "built:compiler" {
  export default function load(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  export function compile(argument: unknown): unknown;
  export function answer(argument: unknown): unknown;
  export function report(argument: unknown): unknown;
  export function describe(argument: unknown): unknown;
  export function decode(argument: unknown): unknown;
  /** Only the checker and the tools have this. */
  export function check(argument: unknown): unknown;
  /** Only the tools have these. */
  export function run(argument: unknown): unknown;
  export function pack(argument: unknown): unknown;
  export function disassemble(argument: unknown): unknown;
}
