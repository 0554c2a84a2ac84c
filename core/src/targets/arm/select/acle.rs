//! The intrinsics `llvm.arm.*` that `arm_acle.h` and CMSIS are made of. Most are one instruction of the same name.

use super::Selector;
use crate::diagnostics::Diagnostic;
use crate::lir::{Call, Effects, Op, Type, Value};
use crate::mir::{MemAccess, MemFlags, Opcode, Operands};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{Alu, Operand2, Shift, imm};
use crate::targets::arm::isa::{ISA, op};
use crate::targets::arm::subtarget::Features;

#[derive(Clone, Copy)]
pub(super) enum Acle {
    /// Its operands are registers, in the instruction's order.
    Arithmetic(Opcode),
    /// The same for one that sets or reads the flags GE, and so keeps its place among the others.
    WithGeFlags(Opcode),
    /// Extends two bytes, which it can rotate first.
    Extension(Opcode),
    /// With the least and the greatest number of bits.
    Saturation(Opcode, u32, u32),
    /// For each operand, the greatest constant, or 0 for a register.
    System(Opcode, &'static [u32]),
    /// With the opcodes for 1, 2, 4 and 8 bytes.
    LoadExclusive([Opcode; 4]),
    StoreExclusive([Opcode; 4]),
    LeadingSignBits,
}

#[rustfmt::skip]
const ARITHMETIC: &[&str] = &[
    "qadd", "qsub", "usad8", "usada8", "smulbb", "smulbt", "smultb", "smultt", "smulwb", "smulwt", "smlabb", "smlabt",
    "smlatb", "smlatt", "smlawb", "smlawt", "smuad", "smuadx", "smusd", "smusdx", "smlad", "smladx", "smlsd", "smlsdx",
    "smlald", "smlaldx", "smlsld", "smlsldx",
];
/// Each has a prefix that says how it treats signs and overflow.
const PARALLEL: [&str; 6] = ["add8", "add16", "sub8", "sub16", "asx", "sax"];

/// `name` is without `llvm.arm.` and types. None if the subtarget lacks the instruction.
pub(super) fn find(name: &str, subtarget: &ArmSubtarget) -> Option<Acle> {
    let has_acquire = subtarget.has(Features::V8) || subtarget.has(Features::V8_M);
    let has_double_word = !subtarget.has(Features::M_PROFILE) || !name.ends_with("exd");
    Some(match name {
        "ssat" => Acle::Saturation(op::SSAT, 1, 32),
        "usat" => Acle::Saturation(op::USAT, 0, 31),
        "cls" => Acle::LeadingSignBits,
        "hint" => Acle::System(op::HINT, &[239]),
        "dbg" => Acle::System(op::DBG, &[15]),
        "dmb" => Acle::System(op::DMB, &[15]),
        "dsb" => Acle::System(op::DSB, &[15]),
        "isb" => Acle::System(op::ISB, &[15]),
        "clrex" => Acle::System(op::CLREX, &[]),
        "undefined" => Acle::System(op::UDF, &[0xffff]),
        "mcr" => Acle::System(op::MCR, &[15, 7, 0, 15, 15, 7]),
        "mrc" => Acle::System(op::MRC, &[15, 7, 15, 15, 7]),
        "mcrr" => Acle::System(op::MCRR, &[15, 15, 0, 0, 15]),
        "mrrc" => Acle::System(op::MRRC, &[15, 15, 15]),
        "get.fpscr" if subtarget.has(Features::VFP2) => Acle::System(op::VMRS, &[]),
        "set.fpscr" if subtarget.has(Features::VFP2) => Acle::System(op::VMSR, &[0]),
        _ if !has_double_word => return None,
        "ldrex" | "ldrexd" => Acle::LoadExclusive([op::LDREXB, op::LDREXH, op::LDREX, op::LDREXD]),
        "strex" | "strexd" => Acle::StoreExclusive([op::STREXB, op::STREXH, op::STREX, op::STREXD]),
        "ldaex" | "ldaexd" if has_acquire => Acle::LoadExclusive([op::LDAEXB, op::LDAEXH, op::LDAEX, op::LDAEXD]),
        "stlex" | "stlexd" if has_acquire => Acle::StoreExclusive([op::STLEXB, op::STLEXH, op::STLEX, op::STLEXD]),
        _ if subtarget.has_dsp() => return find_dsp(name),
        _ => return None,
    })
}

fn find_dsp(name: &str) -> Option<Acle> {
    let opcode = || ISA.opcode_named(&name.to_ascii_uppercase());
    Some(match (name, PARALLEL.iter().find_map(|operation| name.strip_suffix(operation))) {
        ("ssat16", _) => Acle::Saturation(op::SSAT16, 1, 16),
        ("usat16", _) => Acle::Saturation(op::USAT16, 0, 15),
        ("sxtb16" | "uxtb16" | "sxtab16" | "uxtab16", _) => Acle::Extension(opcode()?),
        ("sel", _) | (_, Some("s" | "u")) => Acle::WithGeFlags(opcode()?),
        (_, Some("q" | "uq" | "sh" | "uh")) => Acle::Arithmetic(opcode()?),
        _ if ARITHMETIC.contains(&name) => Acle::Arithmetic(opcode()?),
        _ => return None,
    })
}

impl Acle {
    /// As in LLVM, the flag Q does not count as an effect.
    pub fn effects(self) -> Effects {
        match self {
            Acle::Arithmetic(_) | Acle::Extension(_) | Acle::Saturation(..) | Acle::LeadingSignBits => Effects::None,
            _ => Effects::Any,
        }
    }
}

impl Selector<'_> {
    pub fn acle(&mut self, node: Value, call: &Call, intrinsic: Acle) {
        if self.try_acle(node, call, intrinsic).is_none() {
            let what = format!("`{}` with these operands", call.intrinsic);
            let help = "a number that is part of the instruction must be a constant in its range";
            self.cx.log.report(Diagnostic::unsupported(self.cx.origin, what).help(help));
        }
    }

    fn try_acle(&mut self, node: Value, call: &Call, intrinsic: Acle) -> Option<()> {
        let (args, count) = (self.legal.args(node), call.signature.results.len());
        let mut operands: Operands = self.legal.results(node).take(count).map(|result| self.def(result)).collect();
        let mut types = call.signature.params.iter().chain(&call.signature.results);
        if types.any(|part| part.ty != Type::I32) {
            return None;
        }
        let opcode = match intrinsic {
            Acle::Arithmetic(opcode) | Acle::WithGeFlags(opcode) => {
                operands.extend(args.iter().map(|&arg| self.reg(arg)));
                opcode
            }
            Acle::Extension(opcode) => {
                let (&bytes, sum) = args.split_last()?;
                let (bytes, rotation) = self.rotated_by_bytes(bytes);
                operands.extend(sum.iter().chain([&bytes]).map(|&arg| self.reg(arg)).chain([imm(rotation)]));
                opcode
            }
            Acle::Saturation(opcode, least, greatest) => {
                let &[source, bits] = args else { return None };
                let bits = self.word(bits).filter(|bits| (least..=greatest).contains(bits))?;
                operands.push(imm(bits - least));
                match opcode {
                    op::SSAT | op::USAT => operands.extend(self.saturation_source(source)),
                    _ => operands.push(self.reg(source)),
                }
                opcode
            }
            Acle::System(opcode, limits) => {
                for (&arg, &limit) in args.iter().zip(limits) {
                    operands.push(if limit == 0 {
                        self.reg(arg)
                    } else {
                        imm(self.word(arg).filter(|&word| word <= limit)?)
                    });
                }
                opcode
            }
            Acle::LoadExclusive(opcodes) | Acle::StoreExclusive(opcodes) => {
                return self.exclusive_intrinsic(node, call, opcodes, matches!(intrinsic, Acle::LoadExclusive(_)));
            }
            Acle::LeadingSignBits => {
                let (&[source], &[result]) = (args, &operands[..]) else { return None };
                // Each bit says whether it differs from the one below it. The lowest stops the count.
                let source = self.reg(source);
                let changes = self.alu_temporary(Alu::Eor, &[source], Operand2::ByImm(source, Shift::Lsl, 1));
                let ended = self.alu_temporary(Alu::Orr, &[changes], Operand2::Imm(1));
                operands = Operands::from_slice(&[result, ended]);
                op::CLZ
            }
        };
        let declared = ISA.operands(opcode).iter().filter(|desc| !desc.predicate);
        (declared.count() == operands.len() && ISA.num_defs(opcode) == count).then(|| _ = self.emit(opcode, &operands))
    }

    /// A value, and the bytes by which it is rotated right to give `value`.
    fn rotated_by_bytes(&self, value: Value) -> (Value, u32) {
        let count = |sign: u32| Some(self.word(self.legal.arg(value, 1))?.wrapping_mul(sign) & 31);
        let count = match self.legal.op(value) {
            Op::RotR => count(1),
            Op::RotL => count(u32::MAX),
            _ => None,
        };
        count.filter(|count| count % 8 == 0).map_or((value, 0), |count| (self.legal.arg(value, 0), count / 8))
    }

    /// The address is the last operand, and its `elementtype` gives the size.
    fn exclusive_intrinsic(&mut self, node: Value, call: &Call, opcodes: [Opcode; 4], loads: bool) -> Option<()> {
        let (&address, words) = self.legal.args(node).split_last()?;
        let bytes =
            if call.intrinsic.contains("exd") { 8 } else { Some(call.element_bytes).filter(|&bytes| bytes < 8)? };
        let opcode = *opcodes.get(bytes.checked_ilog2()? as usize)?;
        let (size, results) = (bytes.div_ceil(4) as usize, call.signature.results.len());
        let expected = if loads { (0, size) } else { (size, 1) };
        if !bytes.is_power_of_two() || (words.len(), results) != expected {
            return None;
        }
        let pointer = self.reg(address);
        let (id, flags) = match loads {
            true => (self.load_exclusive(opcode, node, pointer), MemFlags::LOAD),
            false => (self.store_exclusive(opcode, node, words, pointer), MemFlags::STORE),
        };
        self.cx.func.add_access(id, MemAccess::new(flags | MemFlags::VOLATILE, bytes, bytes));
        Some(())
    }
}
