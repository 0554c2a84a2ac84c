//! Loads, stores and updates of memory, with their addressing modes.

use cranelift_entity::EntityRef;

use super::constants::Constant;
use super::{Selector, by_width, half, imm};
use crate::lir::{Extension, Op, Scope, Type, Value};
use crate::mir::{Access, InstId, MemAccess, MemFlags, Opcode, Operand, Operands, op as generic};
use crate::targets::hexagon::forms::{Family, Mode, STORE_HIGH_HALF};
use crate::targets::hexagon::instructions::fits;
use crate::targets::hexagon::isa::{class, op, sub};
use crate::targets::hexagon::passes::patterns::MEMOPS;

/// How many nodes may stand between a load and the store that it is folded into.
const MAX_MEMOP_DISTANCE: usize = 12;

/// An addressing mode with its operands.
#[derive(Clone, Copy)]
pub(super) enum AddressMode {
    /// A register or stack object, and a number or an address.
    Offset(Operand, Operand),
    Absolute(Operand),
    /// `base + (index << shift)`
    Indexed(Operand, Operand, i64),
    /// `(index << shift) + ##address`
    Scaled(Operand, i64, Operand),
}

impl AddressMode {
    fn form(self, forms: &Family) -> (Opcode, Operands) {
        match self {
            AddressMode::Offset(base, offset) => (forms.opcode(Mode::Offset), Operands::from_slice(&[base, offset])),
            AddressMode::Absolute(address) => (forms.opcode(Mode::Absolute), Operands::from_slice(&[address])),
            AddressMode::Indexed(base, index, shift) => {
                (forms.opcode(Mode::Indexed), Operands::from_slice(&[base, index, imm(shift)]))
            }
            AddressMode::Scaled(index, shift, start) => {
                (forms.opcode(Mode::Scaled), Operands::from_slice(&[index, imm(shift), start]))
            }
        }
    }
}

impl Selector<'_> {
    /// `allows_index` is false for the instructions that only take a base and an offset.
    fn address(&mut self, address: Value, allows_index: bool) -> AddressMode {
        if allows_index && let Some(absolute) = self.immediate(address) {
            return AddressMode::Absolute(absolute);
        }
        // Folding the next value of an induction variable would keep its old value alive.
        if self.legal.op(address) != Op::Add || self.feeds_phi[address.index()] {
            let (base, offset) = self.base(address);
            return AddressMode::Offset(base, imm(offset));
        }
        let [a, b] = self.args(address);
        let is_here = self.legal.block_of(address) == Some(self.cx.block);
        match self.commuted(a, b, |this, other, value| Some((other, this.immediate(value)?))) {
            Some((other, Operand::Imm(number))) => {
                let (base, offset) = self.base(other);
                AddressMode::Offset(base, imm(offset.wrapping_add(number as i32)))
            }
            Some((other, start)) if is_here => match self.scaled_index(other) {
                Some((index, shift)) if allows_index => AddressMode::Scaled(self.reg(index), shift, start),
                _ => AddressMode::Offset(self.reg(other), start),
            },
            None if is_here && allows_index => {
                let scaled = self.commuted(a, b, |this, base, term| Some((base, this.scaled_index(term)?)));
                let (base, (index, shift)) = scaled.unwrap_or((a, (b, 0)));
                AddressMode::Indexed(self.reg(base), self.reg(index), shift)
            }
            _ => AddressMode::Offset(self.reg(address), imm(0)),
        }
    }

    /// A register or a stack object, and an offset from it.
    pub(super) fn base(&mut self, value: Value) -> (Operand, i32) {
        match self.legal.op(value) {
            Op::Slot(slot, offset) if self.extra_alignment(slot).is_none() => (Operand::Frame(slot), offset),
            Op::Symbol(symbol, offset) if self.subtarget.is_position_independent => {
                (Operand::read(self.constant_reg(Constant::Symbol(symbol))), offset)
            }
            _ => (self.reg(value), 0),
        }
    }

    fn scaled_index(&self, value: Value) -> Option<(Value, i64)> {
        let (Op::Shl, &[index, shift]) = (self.legal.op(value), self.legal.args(value)) else { return None };
        let is_here = self.legal.block_of(value) == Some(self.cx.block);
        self.constant(shift).filter(|shift| is_here && (0..4).contains(shift)).map(|shift| (index, shift))
    }

    fn attach(&mut self, id: InstId, access: Access) {
        self.cx.func[id].accesses.push(access);
    }

    pub(super) fn select_load(&mut self, node: Value) {
        let (Op::Load(access, extension) | Op::LoadStep(access, extension)) = self.legal.op(node) else { return };
        let size = self.legal[access].size;
        let forms = Family::load(size, extension);
        let is_widened = self.legal.ty(node).bits() == 64 && size < 8;
        let loaded = if is_widened { self.cx.func.new_vreg(class::IntRegs) } else { self.vreg(node) };
        let id = if let [address, step] = *self.legal.args(node) {
            let (next, address) = (self.vreg(self.legal.result(node, 1)), self.reg(address));
            let step = imm(self.constant(step).unwrap_or_default());
            self.emit(forms.opcode(Mode::PostIncrement), &[Operand::def(loaded), Operand::def(next), address, step])
        } else {
            let (opcode, inputs) = self.address(self.legal.arg(node, 0), true).form(&forms);
            self.emit_into(Operand::def(loaded), opcode, &inputs)
        };
        self.attach(id, access);
        if is_widened && extension == Extension::Sign {
            self.define(node, op::A2_sxtw, &[Operand::read(loaded)]);
        } else if is_widened {
            let zero = self.compute(op::A2_tfrsi, &[imm(0)]);
            self.define_pair(node, Operand::read(loaded), zero);
        }
    }

    pub(super) fn select_store(&mut self, node: Value, position: usize) {
        let (Op::Store(access) | Op::StoreStep(access)) = self.legal.op(node) else { return };
        let ([address, value], size) = (self.args(node), self.legal[access].size);
        let id = if let Some(&step) = self.legal.args(node).get(2) {
            let (forms, value) = self.stored(value, size);
            let inputs = [self.reg(address), imm(self.constant(step).unwrap_or_default()), value];
            self.define(node, forms.opcode(Mode::PostIncrement), &inputs)
        } else if self.subtarget.has_memops
            && self.try_pattern(MEMOPS, |this| this.select_memop(node, position, access)).is_some()
        {
            return;
        } else {
            let mode = self.address(address, true);
            self.store(mode, value, size)
        };
        self.attach(id, access);
    }

    pub(super) fn store(&mut self, mode: AddressMode, value: Value, size: u32) -> InstId {
        if let (AddressMode::Offset(base, Operand::Imm(offset)), Some(constant), ..8) =
            (mode, self.immediate(value), size)
        {
            let opcode = [op::S4_storeirb_io, op::S4_storeirh_io, op::S4_storeiri_io][size.ilog2() as usize];
            let spare = 64 - 8 * size;
            let constant = constant.imm().map_or(constant, |number| imm(number << spare >> spare));
            let is_near = |slot| self.cx.func.frame.objects[slot].size <= u64::from(32 * size);
            if fits(opcode, 1, offset) && if let Operand::Frame(slot) = base { is_near(slot) } else { true } {
                return self.emit(opcode, &[base, imm(offset), constant]);
            }
        }
        let (forms, value) = self.stored(value, size);
        let (opcode, mut operands) = mode.form(&forms);
        operands.push(value);
        self.emit(opcode, &operands)
    }

    pub(super) fn load_word(&mut self, base: Operand, offset: i32) -> Operand {
        let word = self.cx.func.new_vreg(class::IntRegs);
        let load = self.emit(op::L2_loadri_io, &[Operand::def(word), base, imm(offset)]);
        self.cx.func.add_access(load, MemAccess::new(MemFlags::LOAD, 4, 4));
        Operand::read(word)
    }

    pub(super) fn store_word(&mut self, base: Operand, offset: i32, value: Operand) {
        let store = self.emit(op::S2_storeri_io, &[base, imm(offset), value]);
        self.cx.func.add_access(store, MemAccess::new(MemFlags::STORE, 4, 4));
    }

    /// The register whose bytes a store takes, and the kind of store that takes them.
    fn stored(&mut self, value: Value, size: u32) -> (Family, Operand) {
        match (self.legal.op(value), self.legal.args(value), self.legal.ty(value).bits()) {
            (Op::LShr | Op::AShr, &[whole, count], 32) if size == 2 && self.constant(count) == Some(16) => {
                (STORE_HIGH_HALF, self.reg(whole))
            }
            (_, _, 64) if size < 8 => (Family::store(size), half(self.reg(value), sub::isub_lo)),
            _ => (Family::store(size), self.reg(value)),
        }
    }

    /// A load, an operation and a store to the same place, as one instruction such as `memw(r0+#4) += r1`.
    fn select_memop(&mut self, store: Value, position: usize, stored: Access) -> Option<()> {
        let ([address, value], size) = (self.args(store), self.legal[stored].size);
        let (operation @ (Op::Add | Op::Sub | Op::And | Op::Or), &[a, b]) = self.folded(value)? else { return None };
        let is_old_value = |this: &Self, load: Value| {
            let Some((Op::Load(access, _), &[from])) = this.folded(load) else { return false };
            let before = this.legal[this.cx.block].body[..position].iter().rev().take(MAX_MEMOP_DISTANCE);
            let mut quiet = before.take_while(|&&node| !this.legal.has_effects(node));
            from == address && this.legal[access].size == size && quiet.any(|&node| node == load)
        };
        let other = if is_old_value(self, a) {
            b
        } else if operation != Op::Sub && is_old_value(self, b) {
            a
        } else {
            return None;
        };
        if self.legal.ty(value) != Type::I32 || self.legal[stored].is_ordered() {
            return None;
        }
        let (forms, operand) = memop_form(operation, self.constant(other), size);
        let operand = operand.map_or_else(|| self.reg(other), imm);
        let AddressMode::Offset(base, offset) = self.address(address, false) else { return None };
        let id = self.emit(forms[size.ilog2() as usize], &[base, offset, operand]);
        self.attach(id, stored);
        Some(())
    }

    pub(super) fn select_synchronization(&mut self, node: Value) {
        let inputs: Operands = self.legal.args(node).iter().map(|&arg| self.reg(arg)).collect();
        match self.legal.op(node) {
            Op::LoadLinked(access) => {
                let id =
                    self.define(node, by_width(self.legal.ty(node), op::L2_loadw_locked, op::L4_loadd_locked), &inputs);
                self.attach(id, access);
            }
            Op::StoreConditional(access) => {
                let opcode = if self.legal[access].size == 8 { op::S4_stored_locked } else { op::S2_storew_locked };
                let stored = self.cx.func.new_vreg(class::PredRegs);
                let id = self.emit_into(Operand::def(stored), opcode, &inputs);
                self.attach(id, access);
                self.define(node, op::C2_muxii, &[Operand::read(stored), imm(0), imm(1)]);
            }
            Op::Fence(_, Scope::Thread) => _ = self.emit(generic::MEMBARRIER, &[]),
            Op::Fence(..) => _ = self.emit(op::Y2_barrier, &[]),
            _ => _ = self.emit(op::Y2_dcfetchbo, &[inputs[0], imm(0)]),
        }
    }
}

/// The updates for a byte, a half and a word, and their immediate if they take one.
fn memop_form(operation: Op, constant: Option<i64>, size: u32) -> ([Opcode; 3], Option<i64>) {
    use op::*;
    let spare = 64 - 8 * size;
    let only_bit = |bits: i64| ((bits << spare).count_ones() == 1).then_some(i64::from(bits.trailing_zeros()));
    let constant = constant.map(|number| number << spare >> spare);
    match (operation, constant, constant.and_then(|bits| only_bit(if operation == Op::And { !bits } else { bits }))) {
        (Op::Add, Some(0..32), _) => ([L4_iadd_memopb_io, L4_iadd_memoph_io, L4_iadd_memopw_io], constant),
        (Op::Add, Some(less @ -31..0), _) => ([L4_isub_memopb_io, L4_isub_memoph_io, L4_isub_memopw_io], Some(-less)),
        (Op::And, _, bit @ Some(_)) => ([L4_iand_memopb_io, L4_iand_memoph_io, L4_iand_memopw_io], bit),
        (Op::Or, _, bit @ Some(_)) => ([L4_ior_memopb_io, L4_ior_memoph_io, L4_ior_memopw_io], bit),
        (Op::Add, ..) => ([L4_add_memopb_io, L4_add_memoph_io, L4_add_memopw_io], None),
        (Op::Sub, ..) => ([L4_sub_memopb_io, L4_sub_memoph_io, L4_sub_memopw_io], None),
        (Op::And, ..) => ([L4_and_memopb_io, L4_and_memoph_io, L4_and_memopw_io], None),
        _ => ([L4_or_memopb_io, L4_or_memoph_io, L4_or_memopw_io], None),
    }
}
