//! Finds out from llvm-mc which cores have an instruction, what its numbers may be, and what an alias stands for.

use std::collections::HashMap;
use std::fmt;

use anyhow::Result;

use super::super::dump::{Dump, Op};
use super::assembler::{Assembled, Instr, assemble};
use super::{CORES, field, syntax, type_name};

pub struct Probed {
    /// Whether llvm-mc reads its syntax on some core.
    pub assembles: bool,
    pub cores: [bool; CORES.len()],
    pub immediates: Vec<Immediate>,
    /// For an alias, `opcode:operand,operand...`.
    pub becomes: String,
}

/// The values of an operand without a constant extender.
pub struct Immediate {
    operand: usize,
    min: i64,
    max: i64,
    step: i64,
    /// `fixed`, `extendable` or `extended`.
    reach: &'static str,
}

impl fmt::Display for Immediate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}..{}:{}:{}", self.operand, self.min, self.max, self.step, self.reach)
    }
}

/// By LLVM's number for the opcode.
pub fn all(dump: &Dump) -> Result<HashMap<u32, Probed>> {
    let unknown = |op: &Op| Probed {
        assembles: false,
        cores: [true; CORES.len()],
        immediates: extendable(op).into_iter().collect(),
        becomes: String::new(),
    };
    let mut probed: HashMap<u32, Probed> = dump.ops.iter().map(|op| (op.number, unknown(op))).collect();
    let printable =
        |op: &&Op| !syntax::of(op).is_empty() && !["SUBINSN", "ENDLOOP", "EXTENDER"].contains(&type_name(op));
    let mut ops: Vec<&Op> = dump.ops.iter().filter(printable).collect();

    let mut cores: HashMap<u32, [bool; CORES.len()]> = HashMap::new();
    for (index, core) in CORES.iter().enumerate() {
        let results = assemble(core, &ops.iter().map(|op| packet(op, |_| None)).collect::<Vec<_>>())?;
        for (op, _) in ops.iter().zip(results).filter(|(_, result)| !result.encoding.is_empty()) {
            cores.entry(op.number).or_default()[index] = true;
        }
    }
    ops.retain(|op| cores.contains_key(&op.number));
    for (index, core) in CORES.iter().enumerate() {
        let newest = |op: &&&Op| cores[&op.number].iter().rposition(|&has| has) == Some(index);
        let own: Vec<&Op> = ops.iter().filter(newest).copied().collect();
        let ranges = immediates(core, &own)?;
        let aliases = aliases(core, dump, &own, &ranges)?;
        for ((op, immediates), becomes) in own.iter().zip(ranges).zip(aliases) {
            probed.insert(op.number, Probed { assembles: true, cores: cores[&op.number], immediates, becomes });
        }
    }
    Ok(probed)
}

/// A register for an operand, as LLVM's name and as text. Operands get different ones unless they are tied.
fn register(op: &Op, index: usize) -> Option<(String, String)> {
    let operand = &op.operands[index];
    let n = usize::try_from(operand.tied).unwrap_or(index);
    let single = |letter: char, n: usize| (format!("{}{n}", letter.to_ascii_uppercase()), format!("{letter}{n}"));
    let pair = |name: char, letter: char| (format!("{name}{}", n + 4), format!("{letter}{}:{}", 2 * n + 9, 2 * n + 8));
    let named = |name: &str, text: &str| (name.to_owned(), text.to_owned());
    Some(match operand.class.as_str() {
        "" => return None,
        "DoubleRegs" => pair('D', 'r'),
        "HvxWR" => pair('W', 'v'),
        "HvxVQR" => named("VQ6", "v27:24"),
        "HvxVR" => single('v', n + 1),
        "HvxQR" => single('q', n % 4),
        "PredRegs" => single('p', n % 4),
        "ModRegs" | "CtrRegs" => single('m', 0),
        "CtrRegs64" => named("C7_6", "c7:6"),
        "GuestRegs" => single('g', 4),
        "GuestRegs64" => named("G5_4", "g5:4"),
        "SysRegs" => single('s', 12),
        "SysRegs64" => named("S13_12", "s13:12"),
        // Before v65, `trap1` takes only `r0`.
        _ if op.name == "J2_trap1" => single('r', 0),
        _ => single('r', n + 1),
    })
}

/// Whether the operand is the -1 of an opcode that takes no other number.
pub fn is_minus_one(op: &Op, index: usize) -> bool {
    op.name.contains("n1_") && syntax::of(op).contains(&format!("#${index}"))
}

/// The instruction with these numbers, or else plain ones, after whatever its `.new` operands need.
fn packet(op: &Op, number: impl Fn(usize) -> Option<i64>) -> String {
    // Without an extender, another opcode reads the text of these two.
    let always = field(op, 24, 1) != 0 || op.name == "A4_combineii" || op.name == "TFRI64_V4";
    let hashes = if always { "#" } else { "" };
    let syntax = syntax::of(op);
    let operand = |index| match register(op, index) {
        Some((_, text)) => text,
        None if is_minus_one(op, index) => "-1".to_owned(),
        None => {
            let extended = index == field(op, 25, 3) && syntax.contains(&format!("#${index}"));
            format!("{}{}", if extended { hashes } else { "" }, number(index).unwrap_or(0))
        }
    };
    let mut text = String::new();
    for index in (0..op.operands.len()).filter(|index| syntax.contains(&format!("${index}.new"))) {
        let source = if op.operands[index].class == "HvxVR" { "v30" } else { "r28" };
        text += &format!("{} = {source}; ", operand(index));
    }
    text + &syntax::fill(&syntax, operand)
}

/// The operand that LLVM describes because it can take a constant extender.
fn extendable(op: &Op) -> Option<Immediate> {
    let reach = match (field(op, 23, 1), field(op, 24, 1)) {
        (0, 0) => return None,
        (_, 0) => "extendable",
        _ => "extended",
    };
    let (bits, step) = (field(op, 29, 5), 1 << field(op, 34, 2));
    let (min, end) = if field(op, 28, 1) != 0 { (-1 << bits >> 1, 1 << bits >> 1) } else { (0, 1 << bits) };
    Some(Immediate { operand: field(op, 25, 3), min, max: (end - step).max(0), step, reach })
}

/// Tries each power of two, and its negative, in every other number: a bit is in the field if it changes the encoding.
fn immediates(core: &str, ops: &[&Op]) -> Result<Vec<Vec<Immediate>>> {
    const BITS: usize = 21;
    let mut found: Vec<Vec<Immediate>> = ops.iter().map(|op| extendable(op).into_iter().collect()).collect();
    let mut open = Vec::new();
    for (at, op) in ops.iter().enumerate() {
        for operand in (0..op.operands.len()).filter(|&operand| register(op, operand).is_none()) {
            if is_minus_one(op, operand) {
                found[at].push(Immediate { operand, min: -1, max: -1, step: 1, reach: "fixed" });
            } else if found[at].iter().any(|known| known.operand == operand) {
                continue;
            } else if op.name.ends_with("_nopred_map") {
                // This is the target of `if (p0) jump:nt`, without the hint.
                found[at].push(Immediate { operand, min: -65536, max: 65532, step: 4, reach: "extendable" });
            } else if syntax::of(op).contains(';') {
                // llvm-mc reads a compound as its two halves, which take more.
                let max = if op.name == "J4_jumpseti" { 63 } else { 31 };
                found[at].push(Immediate { operand, min: 0, max, step: 1, reach: "fixed" });
            } else {
                open.push((at, operand));
            }
        }
    }
    let values = || std::iter::once(0).chain((0..BITS).flat_map(|bit| [1 << bit, -1 << bit]));
    let trials = |&(at, operand): &(usize, usize)| {
        values().map(move |value| packet(ops[at], |index| (index == operand).then_some(value)))
    };
    let results = assemble(core, &open.iter().flat_map(trials).collect::<Vec<_>>())?;
    for (&(at, operand), results) in open.iter().zip(results.chunks(1 + 2 * BITS)) {
        let (zero, positive, negative) =
            (&results[0], |bit: usize| &results[1 + 2 * bit], |bit: usize| &results[2 + 2 * bit]);
        let one_word = |result: &Assembled| result.instrs.len() == zero.instrs.len();
        let counts = |&bit: &usize| one_word(positive(bit)) && positive(bit).encoding != zero.encoding;
        let (Some(low), Some(high)) = ((0..BITS).find(counts), (0..BITS).rfind(counts)) else { continue };
        // llvm-mc takes negative numbers for unsigned fields too, and then encodes them like positive ones.
        let signed = one_word(negative(high)) && negative(high).encoding != positive(high).encoding;
        let (step, end) = (1 << low, 2 << high);
        // LLVM does not describe the extendable operand of an alias.
        let extends = positive(BITS - 1).instrs.len() > zero.instrs.len();
        let reach = if extends && type_name(ops[at]) == "MAPPING" { "extendable" } else { "fixed" };
        found[at].push(Immediate { operand, min: if signed { -end } else { 0 }, max: end - step, step, reach });
    }
    for (op, own) in ops.iter().zip(&mut found) {
        own.sort_by_key(|immediate| immediate.operand);
        // These aliases negate their number or subtract 1 from it, and then the lowest one does not fit.
        if op.name == "M2_mpysmi" || op.name == "C2_cmpgei" {
            own[0].min += 1;
        }
    }
    Ok(found)
}

/// What each instruction turns into, if that is another opcode.
fn aliases(core: &str, dump: &Dump, ops: &[&Op], immediates: &[Vec<Immediate>]) -> Result<Vec<String>> {
    // Numbers that are far from each other and from 0, so that each can be recognised in the result.
    let numbers = |own: &[Immediate], index: usize| {
        let place = own.iter().position(|immediate| immediate.operand == index)?;
        Some(own[place].max.min(8 + 16 * place as i64))
    };
    let packets: Vec<String> =
        ops.iter().zip(immediates).map(|(op, own)| packet(op, |index| numbers(own, index))).collect();
    let names: HashMap<u32, &str> = dump.ops.iter().map(|op| (op.number, op.name.as_str())).collect();
    let describe = |op: &Op, own: &[Immediate], result: &Instr| {
        let operands = result.operands.iter().map(|operand| origin(op, operand, |index| numbers(own, index)));
        format!("{}:{}", names[&result.opcode], operands.collect::<Vec<_>>().join(","))
    };
    let results = assemble(core, &packets)?;
    let alias = |((op, own), result): ((&&Op, &Vec<Immediate>), Assembled)| {
        // A compound is read as two instructions.
        if syntax::of(op).contains(';') || result.instrs.iter().any(|instr| instr.opcode == op.number) {
            return String::new();
        }
        let helper = |instr: &&Instr| {
            names[&instr.opcode] == "A4_ext" || instr.operands.last().is_some_and(|last| last == "R28" || last == "V30")
        };
        let needs_helper = syntax::of(op).contains(".new");
        let mut own_instrs =
            result.instrs.iter().filter(|instr| names[&instr.opcode] != "A4_ext" && !(needs_helper && helper(instr)));
        own_instrs.next().map(|instr| describe(op, own, instr)).unwrap_or_default()
    };
    Ok(ops.iter().zip(immediates).zip(results).map(alias).collect())
}

/// Says where an operand of the real instruction comes from: `$1`, `$1.hi`, `$1.lo`, `$1.pair`, `$1-1`, `R29` or `#0`.
fn origin(op: &Op, result: &str, number: impl Fn(usize) -> Option<i64>) -> String {
    let indices = || 0..op.operands.len();
    let difference = result.rsplit_once('-').and_then(|(a, b)| Some(a.parse::<i64>().ok()? - b.parse::<i64>().ok()?));
    if let Some(value) = result.parse().ok().or(difference) {
        let near =
            |index| Some((index, number(index)? - value)).filter(|(_, less)| (0..=3).contains(less) && value > 0);
        return match indices().find_map(near) {
            Some((index, 0)) => format!("${index}"),
            Some((index, less)) => format!("${index}-{less}"),
            None => format!("#{value}"),
        };
    }
    let related = |index| {
        let name = register(op, index)?.0;
        let (bank, n) = (&name[..1], name[1..].parse::<usize>().unwrap_or(0));
        let mut forms = vec![(name.clone(), "")];
        match bank {
            // llvm-mc names the halves of a vector pair as if they were scalar.
            "D" | "W" => forms.extend([(format!("R{}", 2 * n + 1), ".hi"), (format!("R{}", 2 * n), ".lo")]),
            "R" => forms.push((format!("D{}", n / 2), ".pair")),
            _ => {}
        }
        forms.into_iter().find(|form| form.0 == result).map(|(_, how)| format!("${index}{how}"))
    };
    indices().find_map(related).unwrap_or_else(|| result.to_owned())
}
