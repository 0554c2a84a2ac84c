//! The intrinsics for loads and stores with circular or bit-reversed addressing. Each gives the updated pointer.
//!
//! The step and the length of the buffer go in a modifier register, `m0` or `m1`, and the start of a circular buffer
//! in `cs0` or `cs1`. These are set just before each access, and no value is kept in them.

use super::intrinsics::WRONG_TYPE;
use super::{Selector, imm};
use crate::lir::Value;
use crate::mir::{Opcode, Operand, Operands, PhysReg};
use crate::targets::hexagon::forms::{Family, Mode};
use crate::targets::hexagon::isa::{self, Attrs, ISA, op, reg};
use crate::targets::hexagon::words;

/// What an argument of such an intrinsic is.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Pointer,
    Step,
    Modifier,
    BufferStart,
    Stored,
    /// Where the loaded value is to be stored.
    Destination,
}

#[derive(Clone, Copy)]
pub(super) struct CircularAccess {
    opcode: Opcode,
    arguments: &'static [Argument],
}

/// The older intrinsics. They take no start of the buffer: it follows from the alignment that the modifier gives.
const LEGACY: [(&str, Opcode); 11] = [
    ("circ_ldb", op::L2_loadrb_pci),
    ("circ_ldub", op::L2_loadrub_pci),
    ("circ_ldh", op::L2_loadrh_pci),
    ("circ_lduh", op::L2_loadruh_pci),
    ("circ_ldw", op::L2_loadri_pci),
    ("circ_ldd", op::L2_loadrd_pci),
    ("circ_stb", op::S2_storerb_pci),
    ("circ_sth", op::S2_storerh_pci),
    ("circ_sthhi", op::S2_storerf_pci),
    ("circ_stw", op::S2_storeri_pci),
    ("circ_std", op::S2_storerd_pci),
];

impl CircularAccess {
    /// From a name such as `L2_loadri_pci`.
    pub fn named(name: &str) -> Option<CircularAccess> {
        use Argument::*;
        let (opcode, kind) = match LEGACY.iter().find(|(legacy, _)| *legacy == name) {
            Some(&(_, opcode)) => (opcode, "legacy"),
            None => (ISA.opcode_named(name)?, name.rsplit_once('_')?.1),
        };
        let info = isa::info(opcode);
        if info.has(Attrs::HVX | Attrs::NEW_CONSUMER) || isa::syntax(opcode).is_empty() {
            return None;
        }
        let arguments: &[Argument] = match (kind, info.has(Attrs::LOADS)) {
            ("pci", true) => &[Pointer, Step, Modifier, BufferStart],
            ("pcr", true) => &[Pointer, Modifier, BufferStart],
            ("pbr", true) => &[Pointer, Modifier],
            ("legacy", true) => &[Pointer, Destination, Modifier, Step],
            ("pci", false) => &[Pointer, Step, Modifier, Stored, BufferStart],
            ("pcr", false) => &[Pointer, Modifier, Stored, BufferStart],
            ("pbr", false) => &[Pointer, Stored, Modifier],
            ("legacy", false) => &[Pointer, Stored, Modifier, Step],
            _ => return None,
        };
        Some(CircularAccess { opcode, arguments })
    }

    /// The widths of the intrinsic's results and arguments.
    fn widths(self) -> impl Iterator<Item = u32> {
        let info = isa::info(self.opcode);
        let data = if info.access == 8 { 64 } else { 32 };
        let returns_data = info.has(Attrs::LOADS) && !self.arguments.contains(&Argument::Destination);
        let arguments =
            self.arguments.iter().map(move |&argument| if argument == Argument::Stored { data } else { 32 });
        returns_data.then_some(data).into_iter().chain([32]).chain(arguments)
    }
}

impl Selector<'_> {
    pub(super) fn select_circular(&mut self, node: Value, access: CircularAccess) -> Result<(), String> {
        let (legal, opcode, info) = (self.legal, access.opcode, isa::info(access.opcode));
        let (results, args): (Vec<Value>, _) = (legal.results(node).collect(), legal.args(node));
        if args.len() != access.arguments.len()
            || !results.iter().chain(args).map(|&value| legal.ty(value).bits()).eq(access.widths())
        {
            return Err(WRONG_TYPE.to_owned());
        }
        let argument = |wanted| access.arguments.iter().position(|&kind| kind == wanted).map(|nth| args[nth]);
        let mut operands: Operands = results.iter().map(|&result| Operand::def(self.vreg(result))).collect();
        let mut destination = None;
        if let Some(address) = argument(Argument::Destination) {
            let loaded = self.cx.func.new_vreg(ISA.operands(opcode)[0].class.expect("a load gives a register"));
            operands.insert(0, Operand::def(loaded));
            destination = Some((address, loaded));
        }
        operands.push(self.reg(args[0]));
        if let (Some(step), Some(field)) = (argument(Argument::Step), info.immediates().next()) {
            let step = self.constant(step).filter(|&step| field.fits(step));
            operands.push(imm(step.ok_or_else(|| format!("the step must be a constant, {}", words::range(field)))?));
        }
        let (modifier, buffer_start) = self.next_modifier();
        for (kind, reg) in [(Argument::Modifier, modifier), (Argument::BufferStart, buffer_start)] {
            if let Some(value) = argument(kind) {
                let value = self.reg(value);
                self.emit(op::A2_tfrrcr, &[Operand::def(reg), value]);
            }
        }
        operands.push(Operand::read(modifier));
        operands.extend(argument(Argument::Stored).map(|value| self.reg(value)));
        self.emit(opcode, &operands);
        if let Some((address, loaded)) = destination {
            let address = self.reg(address);
            self.emit(
                Family::store(info.access.into()).opcode(Mode::Offset),
                &[address, imm(0), Operand::read(loaded)],
            );
        }
        Ok(())
    }

    /// Accesses take the two modifier registers in turn, so that neighbours need not wait for each other.
    fn next_modifier(&mut self) -> (PhysReg, PhysReg) {
        self.used_m0_last = !self.used_m0_last;
        if self.used_m0_last { (reg::M0, reg::CS0) } else { (reg::M1, reg::CS1) }
    }
}
