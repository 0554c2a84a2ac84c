// backlit.js: the compiler as a module for browsers and Node. It runs in workers, one for each target.

import { likelyModule, submit } from "./client";
import type { ModuleName } from "./messages";

export type Target = "hexagon" | "arm" | "amdgpu";

export interface CompileOptions {
  /** Without one, the input's target is used, or else Hexagon. */
  target?: Target;
  /** Without one, the input's CPU is used, or else the target's default. */
  cpu?: string;
  /** The default is 2. */
  optLevel?: 0 | 2 | "0" | "2" | "O0" | "O2";
  /** Runs just these passes on MIR. `"none"` or an empty list only reads and prints. */
  runPass?: string | string[];
  /** Optional passes to leave out. */
  disablePass?: string | string[];
  /** Stops after this pass, and gives the code as it is there. */
  stopAfter?: string;
  /** Without one, IR gives assembly and MIR gives MIR. */
  emit?: "asm" | "mir";
  /** Puts each function in a section of its own, as `-ffunction-sections` does. */
  functionSections?: boolean;
  /** Puts each variable in a section of its own, as `-fdata-sections` does. */
  dataSections?: boolean;
  /** For Hexagon assembly. */
  preprocessor?: PreprocessorOptions;
  /** False leaves `stages`, `remarks` and `packets` empty, which is much quicker on a large input. */
  explain?: boolean;
}

export interface CheckOptions {
  /** The default is `hexagonv68`. */
  cpu?: string;
  /** Whether the core has HVX. The default is true. */
  hvx?: boolean;
  preprocessor?: PreprocessorOptions;
}

export interface PreprocessorOptions {
  /** The text of each file that `#include` and `.include` can name, by its path. */
  files?: Record<string, string>;
  /** Each is `NAME` or `NAME=VALUE`, as for `-D`. */
  defines?: string[];
  /** Folders of `files` to search, as for `-I`. */
  includeDirs?: string[];
}

/** A piece of the input. Lines and columns count from 1, in characters. The end is just after its last character. */
export interface Range {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface Label extends Range {
  message: string;
  /** Whether this is the place of the fault itself. */
  primary: boolean;
}

export interface Fix {
  title: string;
  /** Whether a tool may apply it unasked. If not, it guesses at what was meant. */
  automatic: boolean;
  edits: (Range & { text: string })[];
}

export interface Diagnostic extends Range {
  severity: "error" | "warning" | "note";
  /** A stable name for the kind of problem, such as `double-write`. */
  code: string;
  message: string;
  labels: Label[];
  /** The places in included files. If one is primary, the diagnostic's own place is the line that leads there. */
  includedLabels: { file: string; label: Label }[];
  notes: string[];
  help: string | null;
  fixes: Fix[];
}

/** The reason for one decision of a pass. */
export interface Remark extends Range {
  kind: "done" | "missed" | "analysis";
  pass: string;
  function: string;
  message: string;
  labels: Label[];
  help: string | null;
  /** Whether it is everyday work of its pass, which a programmer would neither act on nor ask about. */
  routine: boolean;
  /** How often its instruction is estimated to run for each call of the function. */
  hotness: number;
  loopDepth: number;
  /** How many equal remarks it stands for. */
  count: number;
  /** The line of its instruction in the output, or 0. */
  outputLine: number;
  /** The pass that was running: `pass` itself or, if that is a pattern, the pass that applies it. */
  stage: string;
  /** The line of its instruction in the code after that pass, and in the code before it, or 0. */
  stageLine: number;
  previousStageLine: number;
}

export interface Stats {
  instructions: number;
  words: number;
  packets: number;
}

/** A function after one pass. If the pass changed nothing, `text` and the lists are empty. */
export interface Stage {
  pass: string;
  function: string;
  changed: boolean;
  stats: Stats;
  text: string;
  origins: number[];
  blocks: { name: string; line: number; endLine: number; successors: number[] }[];
  bits: { line: number; register: string; bits: string[] }[];
}

/** Hexagon instructions that run together. Lines are of the input if that is assembly, else of the output. */
export interface Packet {
  line: number;
  endLine: number;
  words: number;
  legal: boolean;
  labels: string[];
  function: string | null;
  /** The `nop`s that the assembler adds. */
  padding: number;
  endsLoops: number[];
  instructions: PacketInstruction[];
}

/** `duplex`, `compound` and `producers` are indices into the packet's instructions. */
export interface PacketInstruction {
  line: number;
  text: string;
  slot: number | null;
  slots: number[];
  extended: boolean;
  duplex: number | null;
  compound: number | null;
  producers: number[];
  lanes: string[];
  conflict: boolean;
  target: string | null;
  /** Why it is not in the packet before. */
  hazard?: Hazard;
}

/** `inPrevious` and `inOwn` are indices into the instructions of the packet before, and of its own. */
export interface Hazard {
  kind: "free" | "register" | "memory" | "resource" | "rule" | "control";
  message: string;
  inPrevious: number[];
  inOwn: number[];
}

export interface FunctionSummary {
  name: string;
  line: number;
  /** 0 if the function was refused. */
  outputLine: number;
  stats: Stats;
  resources: { name: string; amount: number }[];
}

export interface Report {
  version: number;
  input: "ir" | "mir" | "asm" | "unknown";
  target: Target;
  cpu: string;
  /** The assembly or MIR of every function that compiled. */
  output: string;
  /** For each line of `output`, the line of the input that it came from, or 0. */
  origins: number[];
  functions: FunctionSummary[];
  diagnostics: Diagnostic[];
  remarks: Remark[];
  stages: Stage[];
  packets: Packet[];
  stats: Stats;
}

/** Compiles LLVM IR or MIR. Errors in `source` are in the report; wrong options reject the promise. */
export async function compile(source: string, options: CompileOptions = {}): Promise<Report> {
  const { target, cpu, optLevel, runPass, disablePass, stopAfter, emit } = options;
  const explain = options.explain ?? true;
  return run("compile", source, likelyModule(source, target, cpu), {
    target,
    cpu,
    optLevel: String(optLevel ?? 2).replace(/^O?/, "O"),
    runPass: passList(runPass)?.filter((pass) => pass !== "none"),
    disablePass: passList(disablePass) ?? [],
    stopAfter,
    emit,
    functionSections: options.functionSections ?? false,
    dataSections: options.dataSections ?? false,
    preprocessor: preprocessor(options.preprocessor),
    remarks: explain,
    packets: explain,
    stages: explain ? "all" : "none",
  });
}

/** Checks the packets of Hexagon assembly. */
export async function check(source: string, options: CheckOptions = {}): Promise<Report> {
  return run("check", source, "checker", { cpu: options.cpu, hvx: options.hvx ?? true, preprocessor: preprocessor(options.preprocessor) });
}

function preprocessor({ files = {}, defines = [], includeDirs = [] }: PreprocessorOptions = {}): PreprocessorOptions {
  return { files, defines, includeDirs };
}

function passList(passes?: string | string[]): string[] | undefined {
  return typeof passes === "string" ? passes.split(/[\s,]+/).filter(Boolean) : passes;
}

function run(method: "compile" | "check", source: string, module: ModuleName, options: object): Promise<Report> {
  if (typeof source !== "string") throw new TypeError("the source must be a string");
  return new Promise((resolve, reject) => {
    const onFailure = (message: string) => reject(new Error(message));
    submit({ method, argument: [source, options], onResult: (report) => resolve(report as Report), onFailure }, module);
  });
}
