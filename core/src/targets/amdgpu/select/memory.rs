//! Addresses, loads, stores, atomics and fences.

use super::Selector;
use super::uniformity::byte_in_dword;
use crate::ir::Visibility;
use crate::lir::{Extension, Op, Order, RmwOp, Scope, Type, Value};
use crate::mir::{Access, Address, AliasType, Base, MemAccess, MemFlags, Opcode, Operand, Operands, Symbol};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions::policy::{DLC, GLC, SLC};
use crate::targets::amdgpu::isa::ISA;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::passes::waitcnt;
use crate::targets::amdgpu::registers::{RegFile, dword_of};
use crate::targets::amdgpu::subtarget::gpu::Gpu;

use Operand::Imm;

/// A way of addressing memory. Its number is its row in the tables of opcodes.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Lds,
    Flat,
    Global,
    /// A scalar base and an unsigned dword in each lane.
    GlobalFromScalar,
    Scratch,
    ScratchFromScalar,
}

/// Of 1 and 2 bytes, unsigned and signed, then of 4 and of 8.
#[rustfmt::skip]
const LOADS: [[Opcode; 6]; 6] = [
    [DS_READ_U8_gfx9, DS_READ_I8_gfx9, DS_READ_U16_gfx9, DS_READ_I16_gfx9, DS_READ_B32_gfx9, DS_READ_B64_gfx9],
    [FLAT_LOAD_UBYTE, FLAT_LOAD_SBYTE, FLAT_LOAD_USHORT, FLAT_LOAD_SSHORT, FLAT_LOAD_DWORD, FLAT_LOAD_DWORDX2],
    [GLOBAL_LOAD_UBYTE, GLOBAL_LOAD_SBYTE, GLOBAL_LOAD_USHORT, GLOBAL_LOAD_SSHORT, GLOBAL_LOAD_DWORD,
     GLOBAL_LOAD_DWORDX2],
    [GLOBAL_LOAD_UBYTE_SADDR, GLOBAL_LOAD_SBYTE_SADDR, GLOBAL_LOAD_USHORT_SADDR, GLOBAL_LOAD_SSHORT_SADDR,
     GLOBAL_LOAD_DWORD_SADDR, GLOBAL_LOAD_DWORDX2_SADDR],
    [SCRATCH_LOAD_UBYTE, SCRATCH_LOAD_SBYTE, SCRATCH_LOAD_USHORT, SCRATCH_LOAD_SSHORT, SCRATCH_LOAD_DWORD,
     SCRATCH_LOAD_DWORDX2],
    [SCRATCH_LOAD_UBYTE_SADDR, SCRATCH_LOAD_SBYTE_SADDR, SCRATCH_LOAD_USHORT_SADDR, SCRATCH_LOAD_SSHORT_SADDR,
     SCRATCH_LOAD_DWORD_SADDR, SCRATCH_LOAD_DWORDX2_SADDR],
];

/// Of 1, 2, 4 and 8 bytes.
const STORES: [[Opcode; 4]; 6] = [
    [DS_WRITE_B8_gfx9, DS_WRITE_B16_gfx9, DS_WRITE_B32_gfx9, DS_WRITE_B64_gfx9],
    [FLAT_STORE_BYTE, FLAT_STORE_SHORT, FLAT_STORE_DWORD, FLAT_STORE_DWORDX2],
    [GLOBAL_STORE_BYTE, GLOBAL_STORE_SHORT, GLOBAL_STORE_DWORD, GLOBAL_STORE_DWORDX2],
    [GLOBAL_STORE_BYTE_SADDR, GLOBAL_STORE_SHORT_SADDR, GLOBAL_STORE_DWORD_SADDR, GLOBAL_STORE_DWORDX2_SADDR],
    [SCRATCH_STORE_BYTE, SCRATCH_STORE_SHORT, SCRATCH_STORE_DWORD, SCRATCH_STORE_DWORDX2],
    [SCRATCH_STORE_BYTE_SADDR, SCRATCH_STORE_SHORT_SADDR, SCRATCH_STORE_DWORD_SADDR, SCRATCH_STORE_DWORDX2_SADDR],
];

/// An address as an instruction takes it.
struct AddressMode {
    mode: Mode,
    register: Operand,
    /// With [`Mode::GlobalFromScalar`].
    base: Option<Operand>,
    offset: i64,
}

impl AddressMode {
    fn new(mode: Mode, register: Operand, offset: i64) -> AddressMode {
        AddressMode { mode, register, base: None, offset }
    }
}

/// An atomic access passes by the cache of the compute unit, which other workgroups do not see.
fn cache_policy(mem: &MemAccess, mode: Mode) -> i64 {
    let [of_load, of_store] = match mem.flags {
        _ if mode == Mode::Lds => [0, 0],
        flags if flags.contains(MemFlags::VOLATILE) => [GLC | DLC, DLC],
        flags if flags.contains(MemFlags::ATOMIC) => [GLC, 0],
        flags if flags.contains(MemFlags::NON_TEMPORAL) => [SLC | DLC, GLC | SLC | DLC],
        _ => [0, 0],
    };
    if mem.flags.contains(MemFlags::STORE) { of_store } else { of_load }
}

impl Selector<'_> {
    /// Relative to the program counter, or from the table that the loader fills if another module may define it.
    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i32) -> Operand {
        let module = self.source.module;
        let global = module.find(&self.func.symbols[symbol].name).map(|id| &module[id]);
        let is_dso_local = global.is_some_and(|global| {
            global.dso_local || global.linkage.is_local() || global.visibility != Visibility::Default
        });
        match global.map(|global| global.address_space) {
            Some(space::FLAT | space::GLOBAL | space::CONSTANT) => {}
            Some(other) => self.refuse(format_args!("a variable in address space {other}")),
            None => self.refuse("the address of a block on a GPU"),
        }
        let (kind, added) = if is_dso_local { ("rel32", offset) } else { ("gotprel32", 0) };
        let [low, high] = ["lo", "hi"].map(|half| {
            let flags = self.func.symbols.intern_target_flags(&format!("amdgpu-{kind}-{half}")).unwrap_or(0);
            Operand::Address(Address { flags, ..Address::new(Base::Symbol(symbol), added) })
        });
        let near = self.new_def(RegFile::Scalar, 2);
        self.emit(SI_PC_ADD_REL_OFFSET, &[near, low, high]);
        if is_dso_local {
            return near.as_read();
        }
        let loaded = self.new_def(RegFile::Scalar, 2);
        let mem = MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE, 8, 8);
        let access = self.func.accesses.push(MemAccess { address_space: space::CONSTANT, ..mem });
        self.access(S_LOAD_DWORDX2_IMM, &[loaded, near.as_read(), Imm(0), Imm(0)], access);
        self.scalar_add_offset(loaded.as_read(), offset.into())
    }

    /// A scalar address plus a constant.
    fn scalar_add_offset(&mut self, address: Operand, offset: i64) -> Operand {
        let Some(&pair) = address.as_reg().filter(|_| offset != 0) else { return address };
        let halves = [0, 1].map(|dword| dword_of(pair, dword));
        let sum = self.scalar_sum(true, halves, [Imm((offset as i32).into()), Imm(offset >> 32)]);
        let result = self.new_def(RegFile::Scalar, 2);
        self.reg_sequence(result, &sum)
    }

    pub(super) fn access(&mut self, opcode: Opcode, operands: &[Operand], access: Access) {
        self.emit(opcode, operands);
        self.code.last_mut().into_iter().for_each(|inst| inst.accesses.push(access));
    }

    /// An address as what is added to and as much of its constant as `fits`.
    pub(super) fn split(&self, address: Value, fits: impl Fn(Value, i64) -> bool) -> (Value, i64) {
        let (mut base, mut offset) = (address, 0i64);
        for _ in 0..2 {
            let Some((Op::Add, &[a, b])) = self.definition(base) else { break };
            let term =
                self.constant(b).map(|constant| (a, constant)).or(self.constant(a).map(|constant| (b, constant)));
            match term.map(|(rest, constant)| (rest, constant.wrapping_add(offset))) {
                Some((rest, total)) if fits(rest, total) => (base, offset) = (rest, total),
                _ => break,
            }
        }
        (base, offset)
    }

    /// A sum of a scalar address and of a number that fits in an unsigned dword.
    fn scalar_base_and_offset(&self, address: Value) -> Option<(Value, Value)> {
        let Some((Op::Add, &[a, b])) = self.definition(address) else { return None };
        let fits = |&(base, dword): &(Value, Value)| {
            self.is_scalar(base)
                && self.legal.bits(dword).unsigned_width(Type::I64) <= 32
                && self.constant(dword).is_none()
        };
        [(a, b), (b, a)].into_iter().find(fits)
    }

    /// A scalar address, and a constant that is still to be added to it.
    fn scalar_base(&mut self, address: Value, offset: i64, fits: impl Fn(i64) -> bool) -> (Operand, i64) {
        let (operand, offset) = match self.legal.op(address) {
            Op::Symbol(symbol, own) if fits(offset.wrapping_add(own.into())) => {
                (self.symbol_address(symbol, 0), offset + i64::from(own))
            }
            _ => (self.operand(address), offset),
        };
        (self.in_sgpr(operand, 2), offset)
    }

    fn match_address(&mut self, address: Value, address_space: u32) -> AddressMode {
        let offset_range = Gpu::Gfx1100.global_offsets();
        match address_space {
            space::LOCAL => {
                let fits = |offset| (0..=0xffff).contains(&offset);
                let (base, offset) = self.split(address, |_, offset| fits(offset));
                match self.constant(base).filter(|&start| fits(start + offset)) {
                    Some(start) => AddressMode::new(Mode::Lds, self.in_vgpr(Imm(0), 1), start + offset),
                    None => AddressMode::new(Mode::Lds, self.vgpr_of(base), offset),
                }
            }
            space::PRIVATE => {
                // The register counts as unsigned, and negative offsets are not safe on this GPU.
                let is_positive = |base| self.legal.bits(base).is_non_negative(Type::I32);
                let (base, offset) = self
                    .split(address, |base, offset| is_positive(base) && (0..=*offset_range.end()).contains(&offset));
                match self.legal.op(base) {
                    Op::Slot(slot, own @ 0..) => {
                        AddressMode::new(Mode::ScratchFromScalar, Operand::Frame(slot), offset + i64::from(own))
                    }
                    _ if self.is_scalar(base) => {
                        let base = self.operand(base);
                        AddressMode::new(Mode::ScratchFromScalar, self.in_sgpr(base, 1), offset)
                    }
                    _ => AddressMode::new(Mode::Scratch, self.vgpr_of(base), offset),
                }
            }
            space::GLOBAL | space::CONSTANT => {
                let (rest, offset) = self.split(address, |_, offset| offset_range.contains(&offset));
                let (base, dword) = match self.scalar_base_and_offset(rest) {
                    _ if self.is_scalar(rest) => (rest, Imm(0)),
                    Some((base, dword)) => (base, self.low_dword(dword)),
                    None => return AddressMode::new(Mode::Global, self.vgpr_of(rest), offset),
                };
                let (base, offset) = self.scalar_base(base, offset, |offset| offset_range.contains(&offset));
                AddressMode { mode: Mode::GlobalFromScalar, register: self.in_vgpr(dword, 1), base: Some(base), offset }
            }
            _ => {
                if address_space != space::FLAT || self.dwords(address) != 2 {
                    self.refuse(format_args!("an access to address space {address_space}"));
                }
                // The register alone decides which memory is meant, so it must not be moved out of a stack.
                let is_safe =
                    |base: Value, offset| self.legal.op(base) != Op::Add && (0..=*offset_range.end()).contains(&offset);
                let (base, offset) = self.split(address, is_safe);
                AddressMode::new(Mode::Flat, self.vgpr_of(base), offset)
            }
        }
    }

    /// The low dword of an offset whose high dword is zero.
    fn low_dword(&mut self, value: Value) -> Operand {
        match self.definition(value) {
            Some((Op::UMulWide | Op::SMulWide, factors)) if !self.is_scalar(value) => {
                let factors = self.all_dwords(factors);
                self.valu(V_MUL_LO_U32_e64, &factors)
            }
            _ => self.half(value, 0),
        }
    }

    pub(super) fn load(&mut self, node: Value, access: Access, extension: Extension) {
        let (address, mem, result) = (self.legal.arg(node, 0), self.legal[access], self.result(node));
        if !self.is_vector(result) {
            return self.scalar_load(node, access, extension);
        }
        let AddressMode { mode, register, base, offset } = self.match_address(address, mem.address_space);
        let column = match mem.size {
            size @ (1 | 2) => 2 * (size as usize - 1) + usize::from(extension == Extension::Sign),
            size => 3 + size as usize / 4,
        };
        let operands = [result].into_iter().chain(base).chain([register, Imm(offset), Imm(cache_policy(&mem, mode))]);
        self.access(LOADS[mode as usize][column], &operands.collect::<Operands>(), access);
    }

    fn scalar_load(&mut self, node: Value, access: Access, extension: Extension) {
        let (address, mem, result) = (self.legal.arg(node, 0), self.legal[access], self.result(node));
        if mem.size >= 4 {
            return self.scalar_load_dwords(result, address, 0, access);
        }
        let byte = byte_in_dword(self.legal, node, &mem).unwrap_or(0);
        let whole = MemAccess { size: 4, align: 4, offset: None, alias_type: AliasType::ANY, ..mem };
        let (dword, whole) = (self.new_def(RegFile::Scalar, 1), self.func.accesses.push(whole));
        let (base, offset) = if byte == 0 { (address, 0) } else { self.legal.split_offset(address) };
        self.scalar_load_dwords(dword, base, offset - byte, whole);
        let field = Imm((i64::from(8 * mem.size) << 16) | (8 * byte));
        self.emit_salu(
            if extension == Extension::Sign { S_BFE_I32 } else { S_BFE_U32 },
            &[result],
            &[dword.as_read(), field],
        );
    }

    /// A scalar load from `address + further`.
    fn scalar_load_dwords(&mut self, result: Operand, address: Value, further: i64, access: Access) {
        let fits = |offset: i64| (0..1 << 20).contains(&offset) && offset % 4 == 0;
        let (rest, offset) = self.split(address, |_, offset| fits(offset.wrapping_add(further)));
        // The parts of the address are rounded down one by one.
        let indexed =
            self.scalar_base_and_offset(rest).filter(|&(_, dword)| self.legal.bits(dword).trailing_zeros() >= 2);
        let (base, offset) =
            self.scalar_base(indexed.map_or(rest, |(base, _)| base), offset.wrapping_add(further), fits);
        let (base, offset) = if fits(offset) { (base, offset) } else { (self.scalar_add_offset(base, offset), 0) };
        let index = indexed.map(|(_, dword)| self.half(dword, 0)).map(|dword| self.in_sgpr(dword, 1));
        let opcodes = [[S_LOAD_DWORD_IMM, S_LOAD_DWORDX2_IMM], [S_LOAD_DWORD_SGPR_IMM, S_LOAD_DWORDX2_SGPR_IMM]];
        let operands: Operands = [result, base].into_iter().chain(index).chain([Imm(offset), Imm(0)]).collect();
        self.access(opcodes[usize::from(index.is_some())][usize::from(self.func[access].size == 8)], &operands, access);
    }

    pub(super) fn store(&mut self, address: Value, value: Value, access: Access) {
        let mem = self.legal[access];
        let AddressMode { mode, register, base, offset } = self.match_address(address, mem.address_space);
        let data = if mem.size < 8 && self.dwords(value) == 2 { self.half(value, 0) } else { self.vgpr_of(value) };
        let data = self.in_vgpr(data, 1);
        let first =
            if matches!(mode, Mode::Scratch | Mode::ScratchFromScalar) { [data, register] } else { [register, data] };
        let operands: Operands =
            first.into_iter().chain(base).chain([Imm(offset), Imm(cache_policy(&mem, mode))]).collect();
        self.access(STORES[mode as usize][mem.size.ilog2() as usize], &operands, access);
    }

    pub(super) fn atomic(&mut self, node: Value) {
        let (op, args, dwords) = (self.legal.op(node), self.legal.args(node), self.dwords(node));
        let Some(access) = op.access() else { return };
        let AddressMode { mode, register, base, offset } =
            self.match_address(args[0], self.legal[access].address_space);
        let is_exchange = matches!(op, Op::AtomicRmw(_, RmwOp::Exchange));
        let returns = self.use_counts[node] > 0 || (mode == Mode::Lds && is_exchange);
        let Some(opcode) = atomic_opcode(op, mode, dwords, returns).filter(|_| self.legal[access].size >= 4) else {
            return self.refuse("this atomic update of this kind of memory");
        };
        let mut operands: Operands = returns.then(|| self.result(node)).into_iter().chain([register]).collect();
        match *args {
            [_, expected, new] if mode == Mode::Lds => {
                operands.extend([new, expected].map(|value| self.vgpr_of(value)))
            }
            [_, expected, new] => {
                let (both, data) = (self.all_dwords(&[new, expected]), self.new_def(RegFile::Vector, 2 * dwords));
                operands.push(self.reg_sequence(data, &both));
            }
            _ => operands.push(self.vgpr_of(args[1])),
        }
        operands.extend(base.into_iter().chain([Imm(offset), Imm(if returns && mode != Mode::Lds { GLC } else { 0 })]));
        self.access(opcode, &operands, access);
    }

    pub(super) fn fence(&mut self, order: Order, scope: Scope) {
        self.emit(ATOMIC_FENCE, &waitcnt::fence_operands(order, scope));
    }
}

fn atomic_opcode(op: Op, mode: Mode, dwords: u32, returns: bool) -> Option<Opcode> {
    let (in_memory, in_lds, lds_type) = match op {
        Op::AtomicRmw(_, RmwOp::Exchange) => ("SWAP", "WRXCHG", 'B'),
        Op::AtomicRmw(_, RmwOp::Add) => ("ADD", "ADD", 'U'),
        Op::AtomicRmw(_, RmwOp::Sub) => ("SUB", "SUB", 'U'),
        Op::AtomicRmw(_, RmwOp::And) => ("AND", "AND", 'B'),
        Op::AtomicRmw(_, RmwOp::Or) => ("OR", "OR", 'B'),
        Op::AtomicRmw(_, RmwOp::Xor) => ("XOR", "XOR", 'B'),
        Op::AtomicRmw(_, RmwOp::SMax) => ("SMAX", "MAX", 'I'),
        Op::AtomicRmw(_, RmwOp::SMin) => ("SMIN", "MIN", 'I'),
        Op::AtomicRmw(_, RmwOp::UMax) => ("UMAX", "MAX", 'U'),
        Op::AtomicRmw(_, RmwOp::UMin) => ("UMIN", "MIN", 'U'),
        Op::AtomicRmw(_, RmwOp::IncWrap) => ("INC", "INC", 'U'),
        Op::AtomicRmw(_, RmwOp::DecWrap) => ("DEC", "DEC", 'U'),
        Op::CompareSwap(_) => ("CMPSWAP", "CMPSTORE", 'B'),
        _ => return None,
    };
    let (wide, returning) = (if dwords == 2 { "_X2" } else { "" }, if returns { "_RTN" } else { "" });
    ISA.opcode_named(&match mode {
        Mode::Lds => format!("DS_{in_lds}{returning}_{lds_type}{}_gfx9", 32 * dwords),
        Mode::Flat => format!("FLAT_ATOMIC_{in_memory}{wide}{returning}"),
        Mode::Global => format!("GLOBAL_ATOMIC_{in_memory}{wide}{returning}"),
        Mode::GlobalFromScalar => format!("GLOBAL_ATOMIC_{in_memory}{wide}_SADDR{returning}"),
        Mode::Scratch | Mode::ScratchFromScalar => return None,
    })
}
