// backlit.js: the compiler as a module for browsers and Node. It runs in workers, one for each target and one for the tools.

import { likelyModule, submit } from "./client";
import type { Method, ModuleName } from "./messages";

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

/** Here `explain` is false unless it is given. */
export interface RunOptions extends CompileOptions {
  /** The function to call. Without one it is an executable's entry point, `_start`, `main` or the first function. */
  entry?: string;
  /**
   * Its arguments, as a list or with commas between them: numbers (`-3`, `0x10`, `1.5`, `i64:7`), strings (`"text"`) and
   * buffers (`i32[16]`, `i16{1,2,3}`, `f32[8]{0.5}`, `u8[64]:ramp`, `u8[64]:random`).
   */
  args?: string | (string | number)[];
  /** The type of its result, such as `i64` or `f32`. Without one it is the type that the IR gives, or else `i32`. */
  returns?: string;
  /** Runs the machine IR as it stands after this pass. */
  after?: string;
  /** Also runs the machine IR after every pass, and reports the first pass that changes the result. */
  checkPasses?: boolean;
  /** The most packets (Hexagon) or instructions (ARM) to run. The default is 1,000,000,000. */
  maxSteps?: number;
  /** The most bytes of memory that the program may have. The default is 256 MiB. */
  maxMemory?: number;
  /** Fills `run.counts`. */
  counts?: boolean;
  /** Stops the run, and rejects the promise. */
  signal?: AbortSignal;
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
  stall?: Stall;
  /** Its words, in the order of their addresses. Only `disassemble` gives them. */
  encoding?: Word[];
}

/** Why a packet starts late. `consumer` and `producer` are indices into the instructions of their packets. */
export interface Stall {
  cycles: number;
  consumer: number;
  /** The index of the producer's packet, less that of this one. It is 0 or more for a result of the trip before. */
  producerOffset: number;
  producer: number;
  message: string;
}

/** 32 bits of machine code. Each bit is in exactly one field. */
export interface Word {
  bits: number;
  text: string;
  fields: { mask: number; kind: "opcode" | "parse" | "register" | "immediate" | "newValue"; meaning: string }[];
}

/** A loop of the finished code, with the figures of one trip. Lines are as for packets. */
export interface Loop {
  function: string | null;
  label: string;
  line: number;
  endLine: number;
  depth: number;
  innermost: boolean;
  cycles: number;
  stallCycles: number;
  branchCycles: number;
  packets: number;
  instructions: number;
  resourceBound: { cycles: number; resource: string; uses: number; capacity: number };
  recurrenceBound: { cycles: number; trips: number; chain: { line: number; text: string; latency: number }[] };
  /** If the compiler pipelined it, iteration `i` starts an instruction in cycle `(i + stage) * cycles + cycle`. */
  overlap: { stages: number; instructions: { line: number; text: string; stage: number; cycle: number }[] } | null;
  summary: string;
  notes: string[];
}

/** What a program has done. A diagnostic explains each outcome but `exited`. */
export interface Run {
  outcome: "exited" | "fault" | "step-limit" | "memory-limit" | "running";
  entry: string;
  stdout: string;
  stderr: string;
  /** The lowest byte of what it gave to `exit`, or of what the entry function returned. */
  status: number | null;
  /** What the entry function returned, in decimal. */
  result: string | null;
  /** The buffers and strings among the arguments, as they are now. `argument` counts from 0. */
  buffers: { argument: number; address: number; element: string; values: string[] }[];
  /** Packets on Hexagon, and instructions on ARM. */
  steps: number;
  cycles: number;
  /** How often each instruction ran, if it ran at all. */
  counts: { location: { address: number; line: number; outputLine: number }; count: number }[];
}

/** What it takes to run through some code once. */
export interface Cost {
  packets: number;
  cycles: number;
}

/** The gain of `pack`, in all and for each block. `optimal` holds under the timing model. */
export interface Repacking {
  before: Cost;
  after: Cost;
  optimal: boolean;
  blocks: { line: number; endLine: number; before: Cost; after: Cost; optimal: boolean }[];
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
  /** What keeps more waves of a GPU kernel from a SIMD: the name of a resource, or of an attribute. */
  occupancyLimit?: string;
}

/** How many registers of one `file`, such as `VGPRs`, hold a value along a function's assembly. */
export interface RegisterPressure {
  function: string;
  file: string;
  /** The line of the output that `live` starts with. */
  outputLine: number;
  live: number[];
  peak: number;
  peakLine: number;
  /** What is live at the peak. `outputLine` writes it, and came from `line`; both are 0 for an argument. */
  values: { registers: string; count: number; outputLine: number; line: number }[];
  /** The most registers with which so many waves fit in a SIMD. */
  steps: { registers: number; waves: number }[];
}

export interface SourceLocation {
  /** An index into `sourceFiles`. */
  file: number;
  line: number;
  /** 0 if it is not known. */
  column: number;
}

export interface Report {
  version: number;
  input: "ir" | "mir" | "asm" | "elf" | "hex" | "unknown";
  target: Target;
  cpu: string;
  /** The assembly or MIR of every function that compiled. */
  output: string;
  /** For each line of `output`, the line of the input that it came from, or 0. */
  origins: number[];
  /** For each line of ARM assembly, the bytes of its instruction, or 0. */
  sizes?: number[];
  /** The files that `sourceLines` refer to. That of the compile unit comes first. */
  sourceFiles?: { name: string; directory: string }[];
  /** The lines of the input that have a debug location, in order. The outermost call comes last in `inlinedAt`. */
  sourceLines?: { line: number; location: SourceLocation; inlinedAt: SourceLocation[] }[];
  functions: FunctionSummary[];
  diagnostics: Diagnostic[];
  remarks: Remark[];
  stages: Stage[];
  packets: Packet[];
  loops: Loop[];
  /** For AMDGPU assembly, with `stages`. */
  pressure?: RegisterPressure[];
  stats: Stats;
  /** After `run`, unless the input has errors. */
  run?: Run;
  /** After `pack`, unless the input has errors. */
  repacking?: Repacking;
}

/** Compiles LLVM IR or MIR. Errors in `source` are in the report; wrong options reject the promise. */
export async function compile(source: string, options: CompileOptions = {}): Promise<Report> {
  const module = likelyModule(text(source), options.target, options.cpu);
  return call("compile", [source, compileOptions(options, options.explain ?? true)], module);
}

/** Checks the packets of Hexagon assembly. */
export async function check(source: string, options: CheckOptions = {}): Promise<Report> {
  return call("check", [text(source), checkOptions(options)], "checker");
}

/** Runs LLVM IR, MIR, Hexagon assembly or a static ELF executable in the simulator. The report's `run` has the result. */
export async function run(input: string | Uint8Array, options: RunOptions = {}): Promise<Report> {
  const { entry, args = "", returns, after, checkPasses, maxSteps, maxMemory, counts, signal } = options;
  const own = { entry, args: [args].flat().join(","), returns, after, checkPasses, maxSteps, maxMemory, counts };
  const given = Object.entries({ ...compileOptions(options, options.explain ?? false), ...own }).filter(([, value]) => value !== undefined);
  return call("run", [bytes(input), Object.fromEntries(given)], "tools", signal);
}

/** Gives the same Hexagon assembly in the fewest cycles, as the report's `output`. */
export async function pack(source: string, options: CheckOptions = {}): Promise<Report> {
  return call("pack", [text(source), checkOptions(options)], "tools");
}

/** Gives the assembly of a Hexagon ELF file, or of a text of hex words, as the report's `output`. */
export async function disassemble(input: string | Uint8Array, options: CheckOptions = {}): Promise<Report> {
  return call("disassemble", [bytes(input), checkOptions(options)], "tools");
}

function compileOptions(options: CompileOptions, explain: boolean): object {
  const { target, cpu, optLevel, runPass, disablePass, stopAfter, emit } = options;
  return {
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
  };
}

function checkOptions(options: CheckOptions): object {
  return { cpu: options.cpu, hvx: options.hvx ?? true, preprocessor: preprocessor(options.preprocessor) };
}

function preprocessor({ files = {}, defines = [], includeDirs = [] }: PreprocessorOptions = {}): PreprocessorOptions {
  return { files, defines, includeDirs };
}

function passList(passes?: string | string[]): string[] | undefined {
  return typeof passes === "string" ? passes.split(/[\s,]+/).filter(Boolean) : passes;
}

function text(source: string): string {
  if (typeof source !== "string") throw new TypeError("the source must be a string");
  return source;
}

function bytes(input: string | Uint8Array): Uint8Array {
  if (typeof input === "string") return new TextEncoder().encode(input);
  if (!(input instanceof Uint8Array)) throw new TypeError("the input must be a string or a Uint8Array");
  return input;
}

function call(method: Method, argument: unknown, module: ModuleName, signal?: AbortSignal): Promise<Report> {
  signal?.throwIfAborted();
  const finished = new AbortController();
  const report = new Promise<Report>((resolve, reject) => {
    const onFailure = (message: string) => reject(new Error(message));
    const cancel = submit({ method, argument, onResult: (value) => resolve(value as Report), onFailure }, module);
    const abort = () => {
      cancel();
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", abort, { signal: finished.signal });
  });
  return report.finally(() => finished.abort());
}
