//! Phrases that diagnostics and descriptions share.

use std::fmt::Display;

use crate::mir::{Opcode, RegClass};
use crate::targets::hexagon::isa::{self, Core, ISA, Immediate, class};

/// `a, b and c`, with any last word.
pub(super) fn list(items: impl IntoIterator<Item = impl Display>, last_word: &str) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} {last_word} {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

pub(super) fn count(number: usize) -> String {
    let words = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight"];
    words.get(number).map_or_else(|| number.to_string(), |word| (*word).to_owned())
}

pub(super) fn bits_of(mask: u8) -> impl Iterator<Item = u8> {
    (0..4).filter(move |bit| mask >> bit & 1 != 0)
}

/// `slot 0`, `slots 2 and 3` or `slot 2 or 3`.
pub(super) fn slots(mask: u8, last_word: &str) -> String {
    let plural = if mask.count_ones() > 1 && last_word == "and" { "s" } else { "" };
    if mask == 0 { "no slot".to_owned() } else { format!("slot{plural} {}", list(bits_of(mask), last_word)) }
}

pub(super) const LANE_NAMES: [&str; 4] = ["permute", "shift", "multiply 0", "multiply 1"];

pub(super) fn lanes(lanes: isa::Lanes) -> &'static str {
    match lanes {
        isa::Lanes::None => "no lane",
        isa::Lanes::Permute => "the permute lane",
        isa::Lanes::Shift => "the shift lane",
        isa::Lanes::PermuteOrShift => "the permute or the shift lane",
        isa::Lanes::OneMultiplier => "one of the two multiply lanes",
        isa::Lanes::AnyOne => "any one lane",
        isa::Lanes::PermuteAndShift => "the permute and the shift lane",
        isa::Lanes::BothMultipliers => "both multiply lanes",
        isa::Lanes::EitherPair => "the permute and the shift lane, or both multiply lanes",
        isa::Lanes::All => "all four lanes",
    }
}

/// What the manuals call a class: its letter, how many registers it spans, and a description.
fn class_words(class: RegClass) -> (char, usize, &'static str) {
    match class {
        class::IntRegs => ('R', 1, "a general register"),
        class::IntRegsLow8 => ('R', 1, "one of `r0` to `r7`"),
        class::GeneralSubRegs => ('R', 1, "one of `r0` to `r7` and `r16` to `r23`"),
        class::DoubleRegs | class::GeneralDoubleLow8Regs => ('R', 2, "a register pair"),
        class::PredRegs => ('P', 1, "a predicate register"),
        class::ModRegs => ('M', 1, "`m0` or `m1`"),
        class::HvxVR => ('V', 1, "a vector register"),
        class::HvxWR => ('V', 2, "a vector pair"),
        class::HvxVQR => ('V', 4, "four vector registers"),
        class::HvxQR => ('Q', 1, "a vector predicate"),
        class::CtrRegs64 => ('C', 2, "a pair of control registers"),
        class::GuestRegs => ('G', 1, "a guest register"),
        class::GuestRegs64 => ('G', 2, "a pair of guest registers"),
        class::SysRegs => ('S', 1, "a system register"),
        class::SysRegs64 => ('S', 2, "a pair of system registers"),
        _ => ('C', 1, "a control register"),
    }
}

pub(super) fn class(class: RegClass) -> &'static str {
    class_words(class).2
}

/// An opcode's syntax in the manner of the manuals: `Rd = memw(Rs+#s11:2)`.
pub(super) fn syntax(op: Opcode) -> String {
    let (descs, info) = (ISA.operands(op), isa::info(op));
    let is_tied = |def: usize| descs.iter().any(|desc| desc.tied == Some(def as u8));
    let name = |operand: usize| {
        let Some(class) = descs[operand].class else {
            return info.immediate(operand).map_or("n".to_owned(), field_name);
        };
        let root = descs[operand].tied.map_or(operand, usize::from);
        let is_source = |other: &usize| descs[*other].class.is_some() && descs[*other].tied.is_none();
        let (letters, place) = match root < usize::from(info.defs) {
            true if is_tied(root) => ("xyz", (0..root).filter(|&def| is_tied(def)).count()),
            true => ("def", root),
            false => ("stuvw", (info.defs.into()..root).filter(is_source).count()),
        };
        let (bank, width, _) = class_words(class);
        format!("{bank}{}", letters.get(place..=place).unwrap_or("n").repeat(width))
    };
    isa::pieces(op).map(|(text, operand)| text.to_owned() + &operand.map(name).unwrap_or_default()).collect()
}

/// `s11:2` is a signed number of 11 bits, shifted left by 2.
pub(super) fn field_name(field: &Immediate) -> String {
    let bits = ((field.max - field.min) / i32::from(field.step)).max(1).ilog2() + 1;
    let sign = if field.min < 0 { 's' } else { 'u' };
    match field.step {
        _ if field.is_target => "label".to_owned(),
        _ if field.min == field.max => field.min.to_string(),
        1 => format!("{sign}{bits}"),
        step => format!("{sign}{bits}:{}", step.ilog2()),
    }
}

pub(super) fn range(field: &Immediate) -> String {
    match field.step {
        _ if field.min == field.max => format!("only {}", field.min),
        1 => format!("{} to {}", field.min, field.max),
        step => format!("a multiple of {step} from {} to {}", field.min, field.max),
    }
}

pub(super) fn core(core: Core) -> &'static str {
    core.name().trim_start_matches("hexagon")
}

/// The cores that have an opcode: `v68 and later`, or `v67t and v71t`.
pub(super) fn cores_with(op: Opcode) -> String {
    let having: Vec<Core> = Core::all(true).filter(|core| core.has(op)).collect();
    match having[..] {
        [first, ..] if Core::all(true).skip_while(|&other| other != first).count() == having.len() => {
            format!("{} and later", core(first))
        }
        _ => list(having.into_iter().map(core), "and"),
    }
}
