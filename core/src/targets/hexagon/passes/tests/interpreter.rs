//! Runs a function by the formulas of its instructions. Memory holds a hash of each address, and never changes.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxBuildHasher;

use crate::mir::{Base, Function, Inst, OpFlags, Operand, VReg, op as generic};
use crate::targets::hexagon::isa::{self, Addressing, Attrs, Reach, op};
use crate::targets::hexagon::passes::bits::{Bits, Inputs, RegRef, formula_of, low_mask, width_of};

/// An address, a size and a value.
type Store = (u32, u8, u64);

pub(super) fn run(func: &Function, seed: u64) -> Vec<Store> {
    let mut machine = Machine { func, seed, values: SecondaryMap::new(), stores: Vec::new() };
    let (mut block, mut from) = (func.entry(), func.entry());
    loop {
        let incoming = |phi: &Inst| machine.read(&phi.incoming().find(|&(_, source)| source == from).unwrap().0);
        let phis: Vec<_> = func.phis(block).map(|id| (func[id].result().unwrap(), incoming(&func[id]))).collect();
        for (reg, value) in phis {
            machine.values[reg] = value;
        }
        let mut next = func.layout.iter().skip_while(|&&other| other != block).nth(1).copied();
        for inst in func.insts(block).map(|id| &func[id]).filter(|inst| !inst.is_phi()) {
            if inst.opcode == op::PS_jmpret {
                return machine.stores;
            }
            if !machine.condition_holds(inst) {
                continue;
            }
            if inst.target().is_some() {
                next = inst.target();
                break;
            }
            machine.execute(inst);
        }
        (from, block) = (block, next.unwrap());
    }
}

struct Machine<'a> {
    func: &'a Function,
    seed: u64,
    values: SecondaryMap<VReg, u64>,
    stores: Vec<Store>,
}

impl Machine<'_> {
    fn noise(&self, of: impl std::hash::Hash) -> u64 {
        let hash = FxBuildHasher.hash_one((of, self.seed));
        // Small values too, so that comparisons come out both ways.
        if self.seed.is_multiple_of(3) { hash & 0x8001_0001_8000_0101 } else { hash }
    }

    fn read(&self, operand: &Operand) -> u64 {
        match *operand {
            Operand::Imm(value) => value as u64,
            Operand::Address(address) => {
                let Base::Symbol(symbol) = address.base else { unreachable!() };
                (self.noise(&self.func.symbols[symbol].name) as i32).wrapping_add(address.offset) as u64
            }
            _ => match RegRef::read_by(operand) {
                Some(part) => part.cut(&Bits::constant(self.values[part.reg])).ones,
                None => self.noise(operand.phys()),
            },
        }
    }

    fn condition_holds(&self, inst: &Inst) -> bool {
        let info = isa::info(inst.opcode);
        info.predicate
            .is_none_or(|at| (self.read(&inst.operands[usize::from(at)]) & 1 == 0) == info.has(Attrs::PREDICATE_FALSE))
    }

    fn execute(&mut self, inst: &Inst) {
        let (info, flags) = (isa::info(inst.opcode), self.func.isa.flags(inst.opcode));
        for range in info.immediates().filter(|range| range.reach == Reach::Fixed) {
            assert!(range.fits(inst.operands[usize::from(range.operand)].imm().unwrap()), "{inst:?}");
        }
        if flags.contains(OpFlags::MAY_STORE) {
            let half = if isa::syntax(inst.opcode).ends_with(".h") { 16 } else { 0 };
            let value = self.read(inst.operands.last().unwrap()) >> half & low_mask(8 * u32::from(info.access));
            return self.stores.push((self.address(inst), info.access, value));
        }
        let reg = inst.result().unwrap();
        let found = if flags.contains(OpFlags::MAY_LOAD) { self.noise(self.address(inst)) } else { self.noise(reg) };
        let value = match formula_of(self.func, inst) {
            Some((_, formula)) => formula.evaluate(&Running { machine: self, inst, found }).ones,
            None if inst.is_copy() => self.read(&inst.operands[1]),
            None if inst.opcode == generic::IMPLICIT_DEF || flags.contains(OpFlags::MAY_LOAD) => found,
            None => panic!("no formula for {inst:?}"),
        };
        self.values[reg] = value & low_mask(width_of(self.func, reg).unwrap());
    }

    fn address(&self, inst: &Inst) -> u32 {
        let info = isa::info(inst.opcode);
        let first = usize::from(info.defs) + usize::from(info.predicate.is_some());
        let operand = |nth: usize| self.read(&inst.operands[first + nth]) as u32;
        match info.addressing {
            Addressing::Absolute => operand(0),
            Addressing::BaseImm => operand(0).wrapping_add(operand(1)),
            Addressing::BaseReg => operand(0).wrapping_add(operand(1) << operand(2)),
            Addressing::BaseLong => (operand(0) << operand(1)).wrapping_add(operand(2)),
            other => panic!("cannot follow {other:?}"),
        }
    }
}

struct Running<'a> {
    machine: &'a Machine<'a>,
    inst: &'a Inst,
    /// What a load finds.
    found: u64,
}

impl Inputs for Running<'_> {
    fn operand(&self, position: usize) -> Bits {
        Bits::constant(self.machine.read(&self.inst.operands[position]))
    }

    fn result(&self) -> Bits {
        Bits::constant(self.found)
    }
}
