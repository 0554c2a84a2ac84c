//! The intrinsics that the legalizer leaves to the target: named registers, the stack guard and the like.

use super::Selector;
use super::acle::{self, Acle};
use super::materialize::address;
use crate::diagnostics::Diagnostic;
use crate::lir::{Call, Effects, Value};
use crate::mir::{self, MemAccess, MemFlags, Operand, Operands, SymbolKind};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{self, Alu, Operand2, VFP_SYSTEM_REGISTERS, VfpSystemRegister, WORD, imm};
use crate::targets::arm::isa::{mask, op, reg};
use crate::targets::arm::neon::{self, Structure};
use crate::targets::arm::subtarget::Features;

/// The operands of the `mrc` that reads `PMCCNTR`.
const CYCLE_COUNTER: [u32; 5] = [15, 0, 9, 13, 0];
/// The lowest of the two bits of `FPSCR` that hold the rounding mode.
const ROUNDING_MODE_BIT: u32 = 22;

#[derive(Clone, Copy)]
enum Intrinsic {
    ReadRegister,
    WriteRegister,
    ReadCycleCounter,
    ThreadPointer,
    GetRounding,
    Mcount,
    StackGuard,
    Acle(Acle),
}

fn find(name: &str, subtarget: &ArmSubtarget) -> Option<Intrinsic> {
    let name = name.strip_prefix("llvm.")?;
    let stem = [".i32", ".i64", ".p0"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    Some(match stem {
        "read_register" | "read_volatile_register" => Intrinsic::ReadRegister,
        "write_register" | "write_volatile_register" => Intrinsic::WriteRegister,
        "readcyclecounter" => Intrinsic::ReadCycleCounter,
        "thread.pointer" => Intrinsic::ThreadPointer,
        "get.rounding" if subtarget.has(Features::VFP2) => Intrinsic::GetRounding,
        "arm.gnu.eabi.mcount" => Intrinsic::Mcount,
        // The legalizer's own load gives the error for code that cannot reach the GOT.
        "stackguard"
            if !(subtarget.is_pic && subtarget.has(Features::EXECUTE_ONLY))
                || subtarget.stack_guard_offset.is_some() =>
        {
            Intrinsic::StackGuard
        }
        _ => Intrinsic::Acle(acle::find(stem.strip_prefix("arm.")?, subtarget)?),
    })
}

/// What an intrinsic does, if it can be selected.
pub(crate) fn intrinsic_effects(name: &str, subtarget: &ArmSubtarget) -> Option<Effects> {
    if let Some(effects) = neon::effects_of_intrinsic(name) {
        return Some(effects);
    }
    Some(match find(name, subtarget)? {
        Intrinsic::ThreadPointer => Effects::Reads,
        Intrinsic::Acle(intrinsic) => intrinsic.effects(),
        _ => Effects::Any,
    })
}

/// The numbers of a register that is named as in the ACLE: `cp15:0:c13:c0:3`, or `cp15:1:c14` for 64 bits.
fn coprocessor_fields(name: &str, words: usize) -> Option<Operands> {
    let limits: &[u32] = if words == 1 { &[15, 7, 15, 15, 7] } else { &[15, 15, 15] };
    let mut fields = Operands::new();
    for field in name.split(':') {
        let number: u32 = field.trim_start_matches(['c', 'p']).parse().ok()?;
        if number > *limits.get(fields.len())? {
            return None;
        }
        fields.push(imm(number));
    }
    if fields.len() == limits.len() { Some(fields) } else { None }
}

impl Selector<'_> {
    pub fn intrinsic(&mut self, node: Value, call: &Call) {
        if call.intrinsic.starts_with("llvm.arm.neon.") {
            if Structure::named(&call.intrinsic).and_then(|access| self.structure_access(node, access)).is_none() {
                let what = format!("`{}`: {}", call.intrinsic, neon::NO_INSTRUCTION);
                self.cx.log.report(Diagnostic::unsupported(self.cx.origin, what));
            }
            return;
        }
        let register = call.metadata.to_ascii_lowercase();
        let (action, outcome) = match find(&call.intrinsic, self.subtarget).expect("the legalizer has asked") {
            Intrinsic::ReadRegister => ("read of", self.read_register(node, &register)),
            Intrinsic::WriteRegister => ("write to", self.write_register(node, &register)),
            Intrinsic::ReadCycleCounter => return self.read_cycle_counter(node),
            Intrinsic::GetRounding => return self.rounding_mode(node),
            Intrinsic::Acle(intrinsic) => return self.acle(node, call, intrinsic),
            Intrinsic::Mcount => return self.mcount(),
            Intrinsic::StackGuard => return self.stack_guard(node),
            Intrinsic::ThreadPointer => {
                let (pointer, result) = (self.thread_pointer(), self.def(node));
                return self.copy(result, pointer);
            }
        };
        if outcome.is_none() {
            let diagnostic =
                Diagnostic::unsupported(self.cx.origin, format!("this {action} the register `{register}`"));
            self.cx.log.report(diagnostic.help(
                "the names are `sp`, the status and special registers, the floating-point unit's, and those like `cp15:0:c13:c0:3`",
            ));
        }
    }

    fn read_register(&mut self, node: Value, name: &str) -> Option<()> {
        let mut operands: Operands = self.legal.results(node).map(|result| self.def(result)).collect();
        let opcode = match (name, coprocessor_fields(name, operands.len()), operands.len()) {
            (_, Some(fields), words) => {
                operands.extend(fields);
                if words == 1 { op::MRC } else { op::MRRC }
            }
            ("sp", _, 1) => {
                self.copy(operands[0], Operand::read(reg::SP));
                return Some(());
            }
            (_, _, 1) if let Some((number, _)) = self.special_register(name) => {
                operands.push(imm(number));
                op::t2MRS_M
            }
            ("apsr" | "cpsr", _, 1) if !self.subtarget.has(Features::M_PROFILE) => op::MRS,
            ("spsr", _, 1) if !self.subtarget.has(Features::M_PROFILE) => op::MRSsys,
            (_, _, 1) => self.vfp_system_register(name)?.read,
            _ => return None,
        };
        self.emit(opcode, &operands);
        Some(())
    }

    fn write_register(&mut self, node: Value, name: &str) -> Option<()> {
        let values: Operands = self.legal.args(node).iter().map(|&value| self.reg(value)).collect();
        if let Some(mut operands) = coprocessor_fields(name, values.len()) {
            operands.insert_from_slice(2, &values);
            self.emit(if values.len() == 1 { op::MCR } else { op::MCRR }, &operands);
            return Some(());
        }
        let [value] = values[..] else { return None };
        if name == "sp" {
            self.set_stack_pointer(value);
        } else if let Some((number, mask)) = self.special_register(name) {
            self.emit(op::t2MSR_M, &[imm(mask << 10 | number), value]);
        } else if !self.subtarget.has(Features::M_PROFILE)
            && let Some(mask) = instr::status_register_mask(name)
        {
            self.emit(op::MSR, &[imm(mask), value]);
        } else {
            self.emit(self.vfp_system_register(name)?.write?, &[value]);
        }
        Some(())
    }

    /// The number and the mask of a special register of the M profile, if this core has it.
    fn special_register(&self, name: &str) -> Option<(u32, u32)> {
        let lacks_limits = name.ends_with("lim") && !self.subtarget.has(Features::V8_M);
        let lacks_ge_flags = name.ends_with('g') && !self.subtarget.has_dsp();
        if !self.subtarget.has(Features::M_PROFILE) || lacks_limits || lacks_ge_flags {
            return None;
        }
        instr::m_profile_register(name)
    }

    /// The M profile maps all but `fpscr` to memory.
    fn vfp_system_register(&self, name: &str) -> Option<&'static VfpSystemRegister> {
        let exists =
            self.subtarget.has(Features::VFP2) && (name == "fpscr" || !self.subtarget.has(Features::M_PROFILE));
        VFP_SYSTEM_REGISTERS.iter().find(|row| row.name == name && exists)
    }

    /// The counter has 32 bits. As in LLVM, a core without one gives 0.
    fn read_cycle_counter(&mut self, node: Value) {
        let (low, high) = (self.def(node), self.def(self.legal.result(node, 1)));
        if self.subtarget.has(Features::CYCLE_COUNTER) {
            let count = self.temporary(op::MRC, WORD, &CYCLE_COUNTER.map(imm));
            self.copy(low, count);
        } else {
            self.alu(Alu::Mov, &[low], Operand2::Imm(0));
        }
        self.alu(Alu::Mov, &[high], Operand2::Imm(0));
    }

    /// C numbers the four modes in the same order as the unit, but starts one earlier.
    fn rounding_mode(&mut self, node: Value) {
        let status = self.temporary(op::VMRS, WORD, &[]);
        let next = self.alu_temporary(Alu::Add, &[status], Operand2::Imm(1 << ROUNDING_MODE_BIT));
        let result = self.def(node);
        self.emit(op::UBFX, &[result, next, imm(ROUNDING_MODE_BIT), imm(1)]);
    }

    /// The load stays one instruction until registers are allocated, so that not even the guard's address is spilled.
    fn stack_guard(&mut self, node: Value) {
        let result = self.def(node);
        let id = self.emit(mir::op::LOAD_STACK_GUARD, &[result]);
        self.cx.func.add_access(id, MemAccess::new(MemFlags::LOAD | MemFlags::VOLATILE, 4, 4));
    }

    /// `__gnu_mcount_nc` finds the caller's return address on the stack, and pops it.
    fn mcount(&mut self) {
        let return_address = self.value_at_entry(reg::LR);
        self.copy(Operand::def(reg::LR), return_address);
        let routine =
            Operand::Address(address(self.cx.func.symbols.intern(SymbolKind::External, "__gnu_mcount_nc"), 0));
        self.emit(op::BL_PUSHLR, &[Operand::read(reg::LR), routine, Operand::RegMask(mask::CSR_AAPCS)]);
    }
}
