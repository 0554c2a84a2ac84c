//! VFP arithmetic, comparisons and conversions.

use super::Selector;
use crate::lir::{Flags, FloatCond, MathFn, Op, Type, Value};
use crate::mir::{self, Opcode, Operand};
use crate::targets::arm::instr::{Cc, WORD};
use crate::targets::arm::isa::{class, op};
use crate::targets::arm::subtarget::Features;

/// The opcodes of one operation, for `float` and for `double`.
type FloatOpcodes = [Opcode; 2];

fn for_type(opcodes: FloatOpcodes, ty: Type) -> Opcode {
    opcodes[usize::from(ty == Type::F64)]
}

impl Selector<'_> {
    pub fn float_arithmetic(&mut self, node: Value) {
        let (op, ty, args) = (self.legal.op(node), self.legal.ty(node), self.legal.args(node));
        if let Some((opcodes, sources)) = self.as_accumulation(node) {
            return self.emit_node(for_type(opcodes, ty), node, &sources);
        } else if let (Op::FNeg, Some((a, b))) = (op, self.binary(args[0], Op::FMul)) {
            return self.emit_node(for_type([op::VNMULS, op::VNMULD], ty), node, &[a, b]);
        }
        let opcodes = match op {
            Op::FAdd => [op::VADDS, op::VADDD],
            Op::FSub => [op::VSUBS, op::VSUBD],
            Op::FMul => [op::VMULS, op::VMULD],
            Op::FDiv => [op::VDIVS, op::VDIVD],
            Op::FNeg => [op::VNEGS, op::VNEGD],
            Op::FAbs => [op::VABSS, op::VABSD],
            Op::FMin => [op::VFP_VMINNMS, op::VFP_VMINNMD],
            Op::FMax => [op::VFP_VMAXNMS, op::VFP_VMAXNMD],
            Op::Math(MathFn::Floor) => [op::VRINTMS, op::VRINTMD],
            Op::Math(MathFn::Ceil) => [op::VRINTPS, op::VRINTPD],
            Op::Math(MathFn::Trunc) => [op::VRINTZS, op::VRINTZD],
            Op::Math(MathFn::Round) => [op::VRINTAS, op::VRINTAD],
            Op::Math(_) => [op::VRINTRS, op::VRINTRD],
            _ => [op::VSQRTS, op::VSQRTD],
        };
        self.emit_simple(for_type(opcodes, ty), node);
    }

    /// A sum with a product in it: the accumulator comes first. `vmla` rounds twice, as the two operations would.
    fn as_accumulation(&self, node: Value) -> Option<(FloatOpcodes, [Value; 3])> {
        const ADDS: [FloatOpcodes; 2] = [[op::VMLAS, op::VMLAD], [op::VFMAS, op::VFMAD]];
        const SUBTRACTS: [FloatOpcodes; 2] = [[op::VMLSS, op::VMLSD], [op::VFMSS, op::VFMSD]];
        const SUBTRACTS_FROM: [FloatOpcodes; 2] = [[op::VNMLSS, op::VNMLSD], [op::VFNMSS, op::VFNMSD]];
        let args = self.legal.args(node);
        let forms = match self.legal.op(node) {
            Op::Fma => return Some((ADDS[1], [args[2], args[0], args[1]])),
            Op::FAdd => [ADDS, ADDS],
            Op::FSub => [SUBTRACTS, SUBTRACTS_FROM],
            _ => return None,
        };
        forms.into_iter().zip([(args[0], args[1]), (args[1], args[0])]).find_map(|(forms, (sum, product))| {
            let (a, b) = self.binary(product, Op::FMul)?;
            let may_fuse = (self.legal[node].flags & self.legal[product].flags).contains(Flags::CONTRACT);
            let fuses = may_fuse && self.subtarget.has(Features::VFP4);
            let tuning = self.subtarget.tuning();
            let is_fast = if fuses { tuning.has_fast_vfma } else { tuning.has_fast_vmla };
            if !is_fast && !self.cx.func.attributes.optimize_size {
                return None;
            }
            Some((forms[usize::from(fuses)], [sum, a, b]))
        })
    }

    pub fn compare_floats(&mut self, node: Value, cond: FloatCond) -> Cc {
        let (left, right) = self.operands(node);
        let (ty, first) = (self.legal.ty(left), self.reg(left));
        let compare = if self.legal.constant(right) == Some(0) {
            self.emit(for_type([op::VCMPZS, op::VCMPZD], ty), &[first])
        } else {
            let second = self.reg(right);
            self.emit(for_type([op::VCMPS, op::VCMPD], ty), &[first, second])
        };
        // It writes the flags of the floating-point unit, which the next instruction copies.
        self.flags.writers.push(compare);
        self.emit(op::FMSTAT, &[]);
        Cc::of_float(cond).expect("other predicates are expanded")
    }

    /// VFP converts only between its own registers, so an integer passes through a single one.
    pub fn convert(&mut self, node: Value) {
        let (op, ty, source) = (self.legal.op(node), self.legal.ty(node), self.legal.arg(node, 0));
        let opcode = match op {
            Op::Pair => return self.emit_simple(op::VMOVDRR, node),
            Op::Bitcast => return self.emit_simple(if ty == Type::F32 { op::VMOVSR } else { op::VMOVRS }, node),
            Op::FloatToFloat => return self.emit_simple(for_type([op::VCVTSD, op::VCVTDS], ty), node),
            Op::SignedToFloat => for_type([op::VSITOS, op::VSITOD], ty),
            Op::UnsignedToFloat => for_type([op::VUITOS, op::VUITOD], ty),
            Op::FloatToSigned => for_type([op::VTOSIZS, op::VTOSIZD], self.legal.ty(source)),
            Op::FloatToUnsigned => for_type([op::VTOUIZS, op::VTOUIZD], self.legal.ty(source)),
            Op::HalfToFloat => op::VCVTBHS,
            _ => op::VCVTBSH,
        };
        let (result, source) = (self.def(node), self.reg(source));
        if ty.is_float() {
            let moved = self.temporary(op::VMOVSR, class::SPR, &[source]);
            self.emit(opcode, &[result, moved]);
        } else {
            let mut sources = vec![source];
            if op == Op::FloatToHalf {
                // The instruction keeps the other half of its result.
                sources.insert(0, self.temporary(mir::op::IMPLICIT_DEF, class::SPR, &[]));
            }
            let converted = self.temporary(opcode, class::SPR, &sources);
            self.emit(op::VMOVRS, &[result, converted]);
        }
    }

    /// The two words of a `double`, in core registers.
    pub fn split_double(&mut self, value: Value) -> [Operand; 2] {
        let operands = [self.fresh(WORD), self.fresh(WORD), self.reg(value)];
        self.emit(op::VMOVRRD, &operands);
        [operands[0].as_read(), operands[1].as_read()]
    }

    /// One instruction gives both halves.
    pub fn half_of_double(&mut self, node: Value) {
        let (whole, position) = (self.legal.arg(node, 0), usize::from(self.legal.op(node) == Op::High));
        let (result, source) = (self.def(node), self.reg(whole));
        let id = match self.halves.remove(&(whole, position)) {
            Some(id) => {
                self.move_up(id);
                id
            }
            None => {
                let spare = self.fresh(WORD);
                let id = self.emit(op::VMOVRRD, &[spare, spare, source]);
                self.halves.insert((whole, 1 - position), id);
                id
            }
        };
        self.cx.func[id].operands[position] = result;
    }
}
