//! Every matrix intrinsic that LLVM's headers declare is selected as llc selects it, and chains of them have no hazards.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use backlit_core::OptLevel;
use serde_json::Value;

use super::random_flow::numbers_below;
use super::{GFX90A, GFX942, GFX1100, GFX1100_WAVE64, Gpu, compile, functions, hazards};
use crate::execute::machine::Scratch;

/// A number of lanes and their type.
#[derive(Clone)]
struct Type(usize, String);

impl Type {
    fn dwords(&self) -> usize {
        let bits = match self.1.as_str() {
            "half" | "bfloat" | "i16" => 16,
            "double" | "i64" => 64,
            _ => 32,
        };
        self.0 * bits / 32
    }

    fn text(&self) -> String {
        if self.0 == 1 { self.1.clone() } else { format!("<{} x {}>", self.0, self.1) }
    }

    /// From a record such as `llvm_v4f16_ty`.
    fn of_record(record: &Value) -> Type {
        let name = record["def"].as_str().unwrap().trim_start_matches("llvm_").trim_end_matches("_ty");
        let Some(vector) = name.strip_prefix('v') else { return Type(1, name.to_owned()) };
        let (lanes, element) = vector.split_at(vector.find(char::is_alphabetic).unwrap());
        let floats = [("f16", "half"), ("bf16", "bfloat"), ("f32", "float"), ("f64", "double")];
        let element = floats.iter().find(|(short, _)| *short == element).map_or(element, |(_, long)| long);
        Type(lanes.parse().unwrap(), element.to_owned())
    }
}

struct Intrinsic {
    name: String,
    /// Those of A, B and C.
    types: [Type; 3],
    /// With `$A`, `$B` and `$C` for the matrices.
    arguments: &'static str,
}

fn mfma_intrinsics(scratch: &Scratch) -> Result<Vec<Intrinsic>> {
    scratch.write("gpu.td", "include \"llvm/IR/Intrinsics.td\"\ninclude \"llvm/IR/IntrinsicsAMDGPU.td\"\n")?;
    let flags = ["-I/usr/include/llvm-22", "-DTEST_INTRINSICS_SUPPRESS_DEFS", "-dump-json", "gpu.td"];
    let records: Value = serde_json::from_str(&scratch.call("llvm-tblgen-22", flags)?)?;
    let mut intrinsics = Vec::new();
    for (record, fields) in records.as_object().context("no records")? {
        let arguments = match record.split('_').collect::<Vec<_>>()[..] {
            ["int", "amdgcn", "mfma", "scale", ..] => continue,
            ["int", "amdgcn", "mfma", ..] => "$A, $B, $C, i32 1, i32 2, i32 3",
            ["int", "amdgcn", "smfmac", ..] => "$A, $B, $C, i32 %id, i32 1, i32 2",
            _ => continue,
        };
        let types = [0, 1, 2].map(|position| Type::of_record(&fields["ParamTypes"][position]));
        intrinsics.push(Intrinsic { name: record["int_amdgcn_".len()..].replace('_', "."), types, arguments });
    }
    Ok(intrinsics)
}

/// Their types are overloaded, so the headers do not give them.
fn wmma_intrinsics(lanes: usize) -> Vec<Intrinsic> {
    let (floats, halves, integers) = ("$A, $B, $C", "$A, $B, $C, i1 true", "i1 true, $A, i1 false, $B, $C, i1 true");
    let rows = [
        ("f32.16x16x16.f16", (16, "half"), (256, "float"), floats),
        ("f32.16x16x16.bf16", (16, "i16"), (256, "float"), floats),
        ("f16.16x16x16.f16", (16, "half"), (512, "half"), halves),
        ("f16.16x16x16.f16.tied", (16, "half"), (512, "half"), halves),
        ("bf16.16x16x16.bf16", (16, "i16"), (512, "i16"), halves),
        ("bf16.16x16x16.bf16.tied", (16, "i16"), (512, "i16"), halves),
        ("i32.16x16x16.iu8", (4, "i32"), (256, "i32"), integers),
        ("i32.16x16x16.iu4", (2, "i32"), (256, "i32"), integers),
    ];
    let intrinsic = |(name, factor, sum, arguments): (&str, (usize, &str), (usize, &str), _)| {
        let (factor, sum) = (Type(factor.0, factor.1.to_owned()), Type(sum.0 / lanes, sum.1.to_owned()));
        Intrinsic { name: format!("wmma.{name}"), types: [factor.clone(), factor, sum], arguments }
    };
    rows.map(intrinsic).into()
}

/// The body of a kernel. Each value is a vector of `i32`.
#[derive(Default)]
struct Kernel {
    body: String,
    count: usize,
}

/// Its name and its dwords.
type Vector = (String, usize);

impl Kernel {
    fn define(&mut self, text: String) -> String {
        self.count += 1;
        self.body += &format!("  %v{} = {text}\n", self.count);
        format!("%v{}", self.count)
    }

    fn load(&mut self, dwords: usize) -> Vector {
        (self.define(format!("load <{dwords} x i32>, ptr addrspace(3) %place")), dwords)
    }

    fn store(&mut self, (name, dwords): &Vector) {
        self.body += &format!("  store volatile <{dwords} x i32> {name}, ptr addrspace(3) %place\n");
    }

    /// The first dwords of a vector, which is repeated if it is too short.
    fn start(&mut self, (name, length): &Vector, dwords: usize) -> Vector {
        let lanes: Vec<String> = (0..dwords).map(|lane| format!("i32 {}", lane % length)).collect();
        let (ty, lanes) = (format!("<{length} x i32>"), lanes.join(", "));
        (self.define(format!("shufflevector {ty} {name}, {ty} poison, <{dwords} x i32> <{lanes}>")), dwords)
    }

    fn product(&mut self, intrinsic: &Intrinsic, matrices: [&Vector; 3]) -> Vector {
        let mut arguments = intrinsic.arguments.to_owned();
        for ((ty, matrix), mark) in intrinsic.types.iter().zip(matrices).zip(["$A", "$B", "$C"]) {
            let (name, dwords) = self.start(matrix, ty.dwords());
            let cast = self.define(format!("bitcast <{dwords} x i32> {name} to {}", ty.text()));
            arguments = arguments.replace(mark, &format!("{} {cast}", ty.text()));
        }
        let (ty, dwords) = (intrinsic.types[2].text(), intrinsic.types[2].dwords());
        let result = self.define(format!("call {ty} @llvm.amdgcn.{}({arguments})", intrinsic.name));
        (self.define(format!("bitcast {ty} {result} to <{dwords} x i32>")), dwords)
    }

    fn finish(self, name: &str, gpu: Gpu) -> String {
        format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(3) %base) \"target-features\"=\"+wavefrontsize{}\" \
             \"amdgpu-flat-work-group-size\"=\"1,256\" {{\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  \
             %place = getelementptr [32 x i32], ptr addrspace(3) %base, i32 %id\n{}  ret void\n}}\n",
            gpu.lanes, self.body
        )
    }
}

fn single_product(intrinsic: &Intrinsic, gpu: Gpu) -> String {
    let mut kernel = Kernel::default();
    let matrices = intrinsic.types.each_ref().map(|ty| kernel.load(ty.dwords()));
    let result = kernel.product(intrinsic, matrices.each_ref());
    kernel.store(&result);
    kernel.finish(&intrinsic.name, gpu)
}

/// Each step uses the latest results: as a factor, as an addend, in an addition or in a store.
fn chain(intrinsics: &[Intrinsic], gpu: Gpu, seed: u64) -> String {
    let (mut kernel, mut below) = (Kernel::default(), numbers_below(seed));
    let mut values = vec![kernel.load(32), kernel.load(8)];
    let mut intrinsic = &intrinsics[seed as usize % intrinsics.len()];
    for _ in 0..8 {
        let [a, b, c] = [(); 3].map(|()| values[values.len() - 1 - below(2)].clone());
        match below(8) {
            0 => kernel.store(&c),
            1 => values.push((kernel.define(format!("add <{} x i32> {}, splat (i32 3)", c.1, c.0)), c.1)),
            2 | 3 => values.push(kernel.product(intrinsic, [&a, &b, &c])),
            _ => values.push(kernel.product(intrinsic, [&values[1], &values[1], &c])),
        }
        if below(2) == 0 {
            intrinsic = &intrinsics[below(intrinsics.len())];
        }
    }
    for value in values.iter().rev().take(2) {
        kernel.store(value);
    }
    kernel.finish(&format!("chain{seed}"), gpu)
}

/// The words of the matrix instructions of a function, with the registers left out.
fn matrix_words<'a>(lines: &[&'a str]) -> BTreeSet<&'a str> {
    let is_matrix = |line: &&&str| ["v_mfma", "v_smfmac", "v_wmma"].iter().any(|stem| line.starts_with(stem));
    let words = lines.iter().filter(is_matrix).flat_map(|line| line.split(' '));
    words.filter(|word| word.starts_with("v_") || word.starts_with("abid") || !word.starts_with(['v', 'a'])).collect()
}

/// `SEEDS=n` tries more chains.
fn check(gpu: Gpu, expected: usize) -> Result<()> {
    let scratch = Scratch::new()?;
    let mut intrinsics = if gpu.cpu == "gfx1100" { wmma_intrinsics(gpu.lanes) } else { mfma_intrinsics(&scratch)? };
    let singles =
        |intrinsics: &[Intrinsic]| -> String { intrinsics.iter().map(|one| single_product(one, gpu)).collect() };

    // Those of other GPUs are refused.
    let assembly = backlit_core::compile(&singles(&intrinsics), &gpu.options(OptLevel::O2))?.output;
    let ours = functions(&assembly);
    intrinsics.retain(|intrinsic| ours.contains_key(intrinsic.name.as_str()));
    ensure!(intrinsics.len() == expected, "{} intrinsics were compiled", intrinsics.len());
    let mut ir = singles(&intrinsics);
    let reference = gpu.llc(&scratch, &ir)?;
    for (name, theirs) in functions(&reference) {
        let (ours, theirs) = (matrix_words(&ours[name]), matrix_words(&theirs));
        ensure!(ours == theirs && !ours.is_empty(), "{name} has {ours:?} where llc has {theirs:?}");
    }

    let seeds = std::env::var("SEEDS").map_or(Ok(expected as u64), |count| count.parse())?;
    ir.extend((0..seeds).map(|seed| chain(&intrinsics, gpu, seed)));
    gpu.link(&scratch, &compile(&ir, &gpu.options(OptLevel::O0))?.output)?;
    hazards::check(&scratch, gpu, &ir)
}

#[test]
fn gfx90a() -> Result<()> {
    check(GFX90A, 27)
}

#[test]
fn gfx942() -> Result<()> {
    check(GFX942, 46)
}

#[test]
fn gfx1100() -> Result<()> {
    check(GFX1100, 8)?;
    check(GFX1100_WAVE64, 8)
}
