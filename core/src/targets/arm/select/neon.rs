//! NEON's instructions as `neon-lower` has chosen them, vector constants, and the moves to and from lanes.

use super::Selector;
use super::materialize::{Leaf, float_immediate};
use crate::lir::{LaneType, Op, Type, Value, involves_vector};
use crate::mir::{self, InstId, Opcode, Operand, Operands, RegClass, SubReg};
use crate::targets::arm::instr::neon::{VectorImm, double_index, quad_index, replicate, single_index};
use crate::targets::arm::instr::{WORD, imm};
use crate::targets::arm::isa::{ISA, class, op};

/// The opcode of a form that NEON is known to have.
fn opcode_of(form: std::fmt::Arguments<'_>) -> Opcode {
    backlit_isa::neon::with_form(&form.to_string()).expect("NEON has this form for every legal type")
}

pub(super) fn part_of(whole: Operand, part: SubReg) -> Operand {
    whole.as_reg().map_or(whole, |whole| Operand::read_part(whole.reg, part))
}

fn letter(ty: Type) -> char {
    if ty.bits() == 64 { 'd' } else { 'q' }
}

/// The one instruction that puts `pattern` in each half of a register, with its immediate.
fn move_immediate(pattern: u64, ty: Type) -> Option<(Opcode, u32)> {
    let form =
        |stem, imm: VectorImm| (opcode_of(format_args!("{stem}.i{} {}, #i", imm.lane_bits, letter(ty))), imm.encoded);
    let as_float = || {
        if pattern != replicate(pattern, 32) {
            return None;
        }
        let byte = float_immediate(pattern & u64::from(u32::MAX), Type::F32)?;
        Some((if ty.bits() == 64 { op::VMOVv2f32 } else { op::VMOVv4f32 }, byte))
    };
    VectorImm::of(pattern)
        .map(|imm| form("vmov", imm))
        .or_else(|| Some(form("vmvn", VectorImm::of(!pattern)?)))
        .or_else(as_float)
}

impl Selector<'_> {
    /// Selects a node that has to do with vectors, unless it is one that scalars have too.
    pub fn select_vector(&mut self, node: Value) -> bool {
        let args = self.legal.args(node);
        match self.legal.op(node) {
            Op::Machine(opcode, number) => self.machine_instruction(node, opcode, number),
            Op::Bitcast if involves_vector(self.legal, self.legal.ty(node), args) => {
                self.copy_part(node, args[0], SubReg(0))
            }
            Op::LowLanes => self.copy_part(node, args[0], double_index(0)),
            Op::HighLanes => self.copy_part(node, args[0], double_index(1)),
            Op::Concat => {
                let (halves, result) = ([args[0], args[1]].map(|half| self.vector_reg(half)), self.def(node));
                self.join_registers(result, &halves, 64);
            }
            Op::Splat => self.splat(node, args[0]),
            Op::ExtractLane => self.extract_lane(node, args[0], self.lane_number(args[1])),
            Op::InsertLane => self.insert_lane(node, args[0], args[1], self.lane_number(args[2])),
            Op::Load(..) | Op::LoadStep(..) | Op::Store(_) | Op::StoreStep(_) => return self.vector_access(node),
            _ => return false,
        }
        true
    }

    pub fn lane_number(&self, index: Value) -> u32 {
        self.word(index).expect("`neon-lower` leaves only constant lanes")
    }

    /// An undefined value gets a register of its own, which an instruction may overwrite for nothing.
    pub fn vector_reg(&mut self, value: Value) -> Operand {
        if self.legal.op(value) == Op::Undef { self.unshared_reg(value) } else { self.reg(value) }
    }

    /// The register, or a copy of it that lies in `class`.
    pub fn constrained(&mut self, reg: Operand, class: RegClass) -> Operand {
        match reg.virt().and_then(|reg| self.cx.func[reg].class) {
            Some(own) if !ISA.has_subclass(class, own) => self.temporary(mir::op::COPY, class, &[reg]),
            _ => reg,
        }
    }

    /// Puts registers of so many bits each side by side.
    pub fn join_registers(&mut self, result: Operand, parts: &[Operand], bits: u32) -> InstId {
        let index = if bits == 64 { double_index } else { quad_index };
        let mut operands = Operands::from_slice(&[result]);
        operands.extend(parts.iter().zip(0..).flat_map(|(&part, nth)| [part, Operand::SubReg(index(nth))]));
        self.emit(mir::op::REG_SEQUENCE, &operands)
    }

    /// A register of `class` that starts with these vectors.
    pub fn tuple(&mut self, class: RegClass, vectors: &[Value]) -> Operand {
        let bits = self.legal.ty(vectors[0]).bits();
        let mut parts: Operands = vectors.iter().map(|&vector| self.vector_reg(vector)).collect();
        if bits == ISA.class_bits(class) {
            return self.constrained(parts[0], class);
        }
        while (parts.len() as u32) < ISA.class_bits(class) / bits {
            parts.push(self.temporary(mir::op::IMPLICIT_DEF, self.class_for(self.legal.ty(vectors[0])), &[]));
        }
        let tuple = self.fresh(class);
        self.join_registers(tuple, &parts, bits);
        tuple.as_read()
    }

    fn copy_part(&mut self, node: Value, whole: Value, part: SubReg) {
        let (whole, result) = (self.reg(whole), self.def(node));
        self.copy(result, part_of(whole, part));
    }

    fn machine_instruction(&mut self, node: Value, opcode: Opcode, number: i32) {
        let (mut args, defs) = (self.legal.args(node), ISA.num_defs(opcode));
        if defs == 2 {
            return self.exchange(node, opcode, number as usize);
        }
        let mut operands = Operands::from_slice(&[self.def(node)]);
        for desc in ISA.operands(opcode)[defs..].iter().filter(|desc| !desc.predicate) {
            operands.push(match desc.class {
                None => imm(number),
                Some(class) => {
                    // Only a table takes several operands, and the indices follow it.
                    let is_table = ISA.class_bits(class) > self.legal.ty(args[0]).bits();
                    let own;
                    (own, args) = args.split_at(if is_table { args.len() - 1 } else { 1 });
                    self.tuple(class, own)
                }
            });
        }
        self.emit(opcode, &operands);
    }

    /// `vzip`, `vuzp` or `vtrn`. If later code of the block wants the other result, its instruction moves up to here.
    fn exchange(&mut self, node: Value, opcode: Opcode, which: usize) {
        let (x, y) = self.operands(node);
        let (result, can_move) = (self.def(node), !self.legal.op(x).is_leaf() && !self.legal.op(y).is_leaf());
        let id = match self.exchanges.remove(&(opcode, x, y, which)) {
            Some(id) if can_move => {
                self.move_up(id);
                id
            }
            _ => {
                let spare = self.fresh(self.class_for(self.legal.ty(node)));
                let operands = [spare, spare, self.vector_reg(x), self.vector_reg(y)];
                let id = self.emit(opcode, &operands);
                self.exchanges.insert((opcode, x, y, 1 - which), id);
                id
            }
        };
        self.cx.func[id].operands[which] = result;
    }

    /// The bits of each `d` register of a constant.
    fn constant_halves(&self, (op, ty): Leaf) -> Option<[u64; 2]> {
        let (bits, in_half) = (ty.lane_bits(), (64 / ty.lane_bits()) as usize);
        let lanes = match op {
            Op::Const(lane) => return Some([replicate(lane as u64, bits); 2]),
            Op::ConstVector(list) => self.legal.lane_list(list),
            _ => return None,
        };
        let pack =
            |half: &[i64]| half.iter().zip(0..).map(|(&lane, nth)| (lane as u64 & ty.mask()) << (nth * bits)).sum();
        Some([pack(&lanes[..in_half]), pack(&lanes[lanes.len() - in_half..])])
    }

    /// Whether a vector leaf takes more than one instruction.
    pub fn is_composed_vector(&self, leaf: Leaf) -> bool {
        let is_single = |[low, high]: [u64; 2]| low == high && move_immediate(low, leaf.1).is_some();
        leaf.1.is_vector() && !self.constant_halves(leaf).is_none_or(is_single)
    }

    /// Returns the last instruction.
    pub fn materialize_vector(&mut self, to: Operand, leaf @ (_, ty): Leaf) -> InstId {
        let Some([low, high]) = self.constant_halves(leaf) else { return self.emit(mir::op::IMPLICIT_DEF, &[to]) };
        if low == high {
            if let Some((opcode, encoded)) = move_immediate(low, ty) {
                return self.emit(opcode, &[to, imm(encoded)]);
            } else if let Some(bits) = [16, 32].into_iter().find(|&bits| replicate(low, bits) == low) {
                let lane = self.fresh(WORD);
                self.materialize(lane, (Op::Const((low as u32 >> (32 - bits)) as i32 as i64), Type::I32));
                return self.emit(opcode_of(format_args!("vdup.{bits} {}, r", letter(ty))), &[to, lane.as_read()]);
            }
        }
        if ty.bits() == 64 {
            return self.materialize(to, (Op::Const(low as i64), Type::F64));
        }
        let halves = [low, high].map(|bits| {
            let half = self.fresh(class::DPR);
            self.materialize_vector(half, (Op::Const(bits as i64), Type::vector(LaneType::I64, 1)));
            half.as_read()
        });
        self.join_registers(to, &halves, 64)
    }

    /// `vector` with an `s` register in one lane.
    fn with_float(&mut self, result: Operand, vector: Operand, float: Operand, lane: u32) {
        let changed = self.temporary(
            mir::op::INSERT_SUBREG,
            class::DPR_VFP2,
            &[vector, float, Operand::SubReg(single_index(lane))],
        );
        self.copy(result, changed);
    }

    fn splat(&mut self, node: Value, scalar: Value) {
        let (ty, result) = (self.legal.ty(node), self.def(node));
        if self.load_into_lanes(node, scalar, None) {
            return;
        }
        let source = self.reg(scalar);
        if self.legal.ty(scalar) == Type::F32 {
            let (unused, holder) =
                (self.temporary(mir::op::IMPLICIT_DEF, class::DPR_VFP2, &[]), self.fresh(class::DPR_VFP2));
            self.with_float(holder, unused, source, 0);
            self.emit(opcode_of(format_args!("vdup.32 {}, d[i]", letter(ty))), &[result, holder.as_read(), imm(0)]);
        } else {
            self.emit(opcode_of(format_args!("vdup.{} {}, r", ty.lane_bits(), letter(ty))), &[result, source]);
        }
    }

    fn extract_lane(&mut self, node: Value, vector: Value, lane: u32) {
        let (result, source) = (self.def(node), self.reg(vector));
        match self.legal.ty(vector).lane_bits() {
            _ if self.legal.ty(node) == Type::F32 => {
                let whole = self.constrained(source, class::DPR_VFP2);
                self.copy(result, part_of(whole, single_index(lane)));
            }
            8 => _ = self.emit(op::VGETLNu8, &[result, source, imm(lane)]),
            16 => _ = self.emit(op::VGETLNu16, &[result, source, imm(lane)]),
            // One instruction gives both words, if later code of the block wants the other.
            _ => match self.halves.remove(&(vector, lane as usize)) {
                Some(later) if !self.legal.op(vector).is_leaf() => {
                    let mut operands = [self.cx.func[later].operands[0]; 2];
                    operands[lane as usize] = result;
                    self.move_up(later);
                    self.cx.func.remove(later);
                    self.emit(op::VMOVRRD, &[operands[0], operands[1], source]);
                }
                _ => {
                    let id = self.emit(op::VGETLNi32, &[result, source, imm(lane)]);
                    self.halves.insert((vector, 1 - lane as usize), id);
                }
            },
        }
    }

    fn insert_lane(&mut self, node: Value, vector: Value, scalar: Value, lane: u32) {
        let (ty, result) = (self.legal.ty(node), self.def(node));
        if self.load_into_lanes(node, scalar, Some((vector, lane))) {
            return;
        }
        let new = self.reg(scalar);
        let other = self
            .foldable_operands(vector, Op::InsertLane)
            .filter(|args| ty.lanes() == 2 && self.word(args[2]) == Some(1 - lane));
        let other = other.map(|args| args[1]);
        if self.legal.ty(scalar) == Type::F32 {
            let old = match other {
                Some(other) => {
                    let (unused, half) =
                        (self.temporary(mir::op::IMPLICIT_DEF, class::DPR_VFP2, &[]), self.fresh(class::DPR_VFP2));
                    let other = self.reg(other);
                    self.with_float(half, unused, other, 1 - lane);
                    half.as_read()
                }
                None => self.vector_reg(vector),
            };
            self.with_float(result, old, new, lane);
        } else if let Some(other) = other {
            let mut words = [self.reg(other); 2];
            words[lane as usize] = new;
            self.emit(op::VMOVDRR, &[result, words[0], words[1]]);
        } else {
            let old = self.vector_reg(vector);
            self.emit(opcode_of(format_args!("vmov.{} d[i], r", ty.lane_bits())), &[result, old, new, imm(lane)]);
        }
    }
}
