//! Addresses, loads, stores, atomics and fences.

use super::Selector;
use super::fields::Field;
use super::uniformity::byte_in_dword;
use crate::ir::Visibility;
use crate::lir::{Extension, Op, Order, RmwOp, Scope, Type, Value};
use crate::mir::{Access, Address, AliasType, Base, MemAccess, MemFlags, Opcode, Operand, Operands, RegFlags, Symbol};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::isa::{self, Action, Addressing, AtomicOp, MemoryKind, MemoryOp, OperandName, Variant};
use crate::targets::amdgpu::passes::waitcnt;
use crate::targets::amdgpu::registers::{RegFile, dword_of};

use Operand::Imm;

/// How many nodes a load is moved past, to join the one that uses it.
const MAX_LOAD_DISTANCE: usize = 8;

/// An address as an instruction takes it.
struct AddressMode {
    kind: MemoryKind,
    /// The part in VGPRs. Beside a scalar part, it is an unsigned dword.
    vector: Option<Operand>,
    scalar: Option<Operand>,
    offset: i64,
    /// The alignment that is known only now, with the places of the variables in LDS.
    align: u32,
}

impl AddressMode {
    fn in_vgprs(kind: MemoryKind, address: Operand, offset: i64) -> AddressMode {
        AddressMode { kind, vector: Some(address), scalar: None, offset, align: 1 }
    }

    fn scratch_in_sgpr(address: Operand, offset: i64) -> AddressMode {
        AddressMode { kind: MemoryKind::Scratch, vector: None, scalar: Some(address), offset, align: 1 }
    }

    fn opcode(&self, action: Action, bytes: u32) -> Option<Opcode> {
        let addressing = if self.scalar.is_some() { Addressing::Saddr } else { Addressing::Vaddr };
        MemoryOp { kind: self.kind, action, bytes: bytes as u8, addressing, variant: Variant::Plain }.opcode()
    }
}

impl Selector<'_> {
    /// Relative to the program counter, or from the table that the loader fills if another module may define it.
    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i32) -> Operand {
        let module = self.source.module;
        let global = module.find(&self.cx.func.symbols[symbol].name).map(|id| &module[id]);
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
            let flags = self.cx.func.symbols.intern_target_flags(&format!("amdgpu-{kind}-{half}")).unwrap_or(0);
            Operand::Address(Address { flags, ..Address::new(Base::Symbol(symbol), added) })
        });
        let near = self.new_def(RegFile::Scalar, 2);
        self.emit(SI_PC_ADD_REL_OFFSET, &[near, low, high]);
        if is_dso_local {
            return near.as_read();
        }
        let loaded = self.new_def(RegFile::Scalar, 2);
        let mem = MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE, 8, 8);
        let access = self.cx.func.accesses.push(MemAccess { address_space: space::CONSTANT, ..mem });
        self.access(S_LOAD_DWORDX2_IMM, &[loaded, near.as_read(), Imm(0), Imm(0)], access);
        self.scalar_add_offset(loaded.as_read(), offset.into())
    }

    /// A scalar address plus a constant.
    fn scalar_add_offset(&mut self, address: Operand, offset: i64) -> Operand {
        let (Some(&pair), true) = (address.as_reg(), offset != 0) else { return address };
        let halves = [0, 1].map(|dword| dword_of(pair, dword));
        let sum = self.scalar_sum(true, halves, [Imm((offset as i32).into()), Imm(offset >> 32)]);
        let result = self.new_def(RegFile::Scalar, 2);
        self.reg_sequence(result, &sum)
    }

    pub(super) fn access(&mut self, opcode: Opcode, operands: &[Operand], access: Access) {
        // A scalar load that is run again after a page fault must still find its address.
        let keeps_address = match MemoryOp::of(opcode) {
            Some(op) if self.subtarget.may_replay && self.cx.func[access].align < op.bytes.into() => {
                MemoryOp { variant: Variant::EarlyClobber, ..op }.opcode()
            }
            _ => None,
        };
        self.emit(keeps_address.unwrap_or(opcode), operands);
        let inst = self.last_emitted();
        if let (Some(_), Some(result)) = (keeps_address, inst.operands[0].as_reg_mut()) {
            result.flags |= RegFlags::EARLY_CLOBBER;
        }
        inst.accesses.push(access);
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
                && self.cx.legal.bits(dword).unsigned_width(Type::I64) <= 32
                && self.constant(dword).is_none()
        };
        [(a, b), (b, a)].into_iter().find(fits)
    }

    /// A scalar address, and a constant that is still to be added to it.
    fn scalar_base(&mut self, address: Value, offset: i64, fits: impl Fn(i64) -> bool) -> (Operand, i64) {
        let (operand, offset) = match self.cx.legal.op(address) {
            Op::Symbol(symbol, own) if fits(offset.wrapping_add(own.into())) => {
                (self.symbol_address(symbol, 0), offset + i64::from(own))
            }
            _ => (self.operand(address), offset),
        };
        (self.in_sgpr(operand, 2), offset)
    }

    fn match_address(&mut self, address: Value, address_space: u32) -> AddressMode {
        let offset_range = self.subtarget.global_offsets();
        match address_space {
            space::LOCAL => {
                let fits = |offset| (0..=0xffff).contains(&offset);
                let (base, offset) = self.split(address, |_, offset| fits(offset));
                let (register, zeros, offset) = match self.constant(base).filter(|&start| fits(start + offset)) {
                    Some(start) => (self.in_vgpr(Imm(0), 1), 32, start + offset),
                    None => (self.vgpr_of(base), self.cx.legal.bits(base).trailing_zeros(), offset),
                };
                let align = 1 << zeros.min(offset.trailing_zeros()).min(4);
                AddressMode { align, ..AddressMode::in_vgprs(MemoryKind::Lds, register, offset) }
            }
            space::PRIVATE => {
                // The register counts as unsigned, and negative offsets are not safe on this GPU.
                let is_positive = |base| self.cx.legal.bits(base).is_non_negative(Type::I32);
                let (base, offset) = self
                    .split(address, |base, offset| is_positive(base) && (0..=*offset_range.end()).contains(&offset));
                match self.cx.legal.op(base) {
                    Op::Slot(slot, own @ 0..) => {
                        AddressMode::scratch_in_sgpr(Operand::Frame(slot), offset + i64::from(own))
                    }
                    _ if self.is_scalar(base) => {
                        let base = self.operand(base);
                        AddressMode::scratch_in_sgpr(self.in_sgpr(base, 1), offset)
                    }
                    _ => AddressMode::in_vgprs(MemoryKind::Scratch, self.vgpr_of(base), offset),
                }
            }
            space::GLOBAL | space::CONSTANT => {
                let (rest, offset) = self.split(address, |_, offset| offset_range.contains(&offset));
                let (base, dword) = match self.scalar_base_and_offset(rest) {
                    _ if self.is_scalar(rest) => (rest, Imm(0)),
                    Some((base, dword)) => (base, self.low_dword(dword)),
                    None => return AddressMode::in_vgprs(MemoryKind::Global, self.vgpr_of(rest), offset),
                };
                let (base, offset) = self.scalar_base(base, offset, |offset| offset_range.contains(&offset));
                AddressMode {
                    kind: MemoryKind::Global,
                    vector: Some(self.in_vgpr(dword, 1)),
                    scalar: Some(base),
                    offset,
                    align: 1,
                }
            }
            _ => {
                if address_space != space::FLAT || self.dwords(address) != 2 {
                    self.refuse(format_args!("an access to address space {address_space}"));
                }
                // The register alone decides which memory is meant, so it must not be moved out of a stack.
                let is_safe = |base: Value, offset| {
                    self.cx.legal.op(base) != Op::Add && (0..=*offset_range.end()).contains(&offset)
                };
                let (base, offset) = self.split(address, is_safe);
                AddressMode::in_vgprs(MemoryKind::Flat, self.vgpr_of(base), offset)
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
        let (address, mem, result) = (self.cx.legal.arg(node, 0), self.cx.legal[access], self.result(node));
        if !self.is_vector(result) {
            return self.scalar_load(node, access, extension);
        }
        let mode = self.match_address(address, mem.address_space);
        let action = if extension == Extension::Sign && mem.size < 4 { Action::LoadSigned } else { Action::Load };
        self.emit_access(action, &mode, Some(result), &[], access);
    }

    /// An `or` that puts 16 loaded bits above another half, as one `d16` load. That load reads the low half, so it
    /// would have to wait if that were loaded too.
    pub(super) fn load_high_half(&mut self, node: Value, result: Operand) -> Option<()> {
        let (legal, args) = (self.cx.legal, self.cx.legal.args(node));
        let side = (0..2)
            .find(|&side| self.subtarget.d16_keeps_other_half() && self.foldable(args[side], Op::Shl).is_some())?;
        let (loaded, 16) = self.shifted(args[side], Op::Shl)? else { return None };
        let Op::Load(access, _) = legal.op(loaded) else { return None };
        let low = match self.field(args[1 - side]) {
            Some(Field { source, first: 0, width: 16, is_signed: false }) => source,
            _ => Some(args[1 - side]).filter(|&low| legal.bits(low).unsigned_width(Type::I32) <= 16)?,
        };
        let (mem, body) = (legal[access], &legal[self.cx.block].body);
        let is_plain = mem.size == 2 && !mem.is_ordered() && self.cx.is_foldable(loaded) && !self.is_scalar(loaded);
        if !is_plain || matches!(legal.op(low), Op::Load(..)) {
            return None;
        }
        // The load moves down to here.
        let before = body.iter().rev().skip_while(|&&other| other != node).take(MAX_LOAD_DISTANCE);
        before.take_while(|&&other| !legal.has_effects(other)).find(|&&other| other == loaded)?;
        let (mode, low) = (self.match_address(legal.arg(loaded, 0), mem.address_space), self.vgpr_of(low));
        self.emit_access(Action::LoadHigh16, &mode, Some(result), &[low], access);
        Some(())
    }

    /// Emits a load, store or atomic of the vector unit or of LDS. Only LDS takes two operands of `data`.
    fn emit_access(
        &mut self,
        action: Action,
        mode: &AddressMode,
        result: Option<Operand>,
        data: &[Operand],
        access: Access,
    ) {
        let mem = self.cx.legal[access];
        let Some(opcode) = mode.opcode(action, mem.size) else {
            return self.refuse(format_args!("this atomic update in address space {}", mem.address_space));
        };
        let known_align = &mut self.cx.func.accesses[access].align;
        *known_align = mode.align.max(*known_align);
        let (opcode, data) = match (with_operands_exchanged(opcode), data) {
            (Some(other), &[new, expected]) if !self.subtarget.has_opcode(opcode) => (other, &[expected, new][..]),
            _ => (opcode, data),
        };
        let cache_policy = match action {
            Action::Atomic(_) | Action::AtomicReturn(_) => {
                self.subtarget.atomic_cache_policy(mem.flags, result.is_some())
            }
            _ => self.subtarget.cache_policy(mem.flags),
        };
        let mut operands = Operands::new();
        for name in isa::operand_names(opcode) {
            operands.extend(match name {
                OperandName::Vdst => result,
                OperandName::Vaddr | OperandName::Addr => mode.vector,
                OperandName::Saddr => mode.scalar,
                OperandName::Vdata | OperandName::Data0 | OperandName::VdstIn => Some(data[0]),
                OperandName::Data1 => Some(data[1]),
                OperandName::Offset => Some(Imm(mode.offset)),
                OperandName::Cpol => Some(Imm(cache_policy)),
                _ => Some(Imm(0)),
            });
        }
        self.access(opcode, &operands, access);
    }

    fn scalar_load(&mut self, node: Value, access: Access, extension: Extension) {
        let (address, mem, result) = (self.cx.legal.arg(node, 0), self.cx.legal[access], self.result(node));
        if mem.size >= 4 {
            return self.scalar_load_dwords(result, address, 0, access);
        }
        let byte = byte_in_dword(self.cx.legal, node, &mem).unwrap_or(0);
        let whole = MemAccess { size: 4, align: 4, offset: None, alias_type: AliasType::ANY, ..mem };
        let (dword, whole) = (self.new_def(RegFile::Scalar, 1), self.cx.func.accesses.push(whole));
        let (base, offset) = if byte == 0 { (address, 0) } else { self.cx.legal.split_offset(address) };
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
            self.scalar_base_and_offset(rest).filter(|&(_, dword)| self.cx.legal.bits(dword).trailing_zeros() >= 2);
        let (base, offset) =
            self.scalar_base(indexed.map_or(rest, |(base, _)| base), offset.wrapping_add(further), fits);
        let (base, offset) = if fits(offset) { (base, offset) } else { (self.scalar_add_offset(base, offset), 0) };
        let index = indexed.map(|(_, dword)| self.half(dword, 0)).map(|dword| self.in_sgpr(dword, 1));
        let opcodes = [[S_LOAD_DWORD_IMM, S_LOAD_DWORDX2_IMM], [S_LOAD_DWORD_SGPR_IMM, S_LOAD_DWORDX2_SGPR_IMM]];
        let operands: Operands = [result, base].into_iter().chain(index).chain([Imm(offset), Imm(0)]).collect();
        self.access(
            opcodes[usize::from(index.is_some())][usize::from(self.cx.func[access].size == 8)],
            &operands,
            access,
        );
    }

    pub(super) fn store(&mut self, address: Value, value: Value, access: Access) {
        let mem = self.cx.legal[access];
        let mode = self.match_address(address, mem.address_space);
        if mem.size <= 2
            && !self.is_scalar(value)
            && let Some((whole, 16)) = self.shifted(value, Op::LShr)
        {
            let whole = self.vgpr_of(whole);
            return self.emit_access(Action::StoreHigh16, &mode, None, &[whole], access);
        }
        let data = if mem.size < 8 && self.dwords(value) == 2 { self.half(value, 0) } else { self.vgpr_of(value) };
        let data = self.in_vgpr(data, 1);
        self.emit_access(Action::Store, &mode, None, &[data], access);
    }

    pub(super) fn atomic(&mut self, node: Value) {
        let (op, args) = (self.cx.legal.op(node), self.cx.legal.args(node));
        let (Some(access), Some(operation)) = (op.access(), atomic_operation(op)) else {
            return self.refuse("this atomic update");
        };
        let mode = self.match_address(args[0], self.cx.legal[access].address_space);
        let is_lds = mode.kind == MemoryKind::Lds;
        // An exchange in LDS always returns the old value.
        let (action, result) = if self.cx.use_count(node) > 0 || (is_lds && operation == AtomicOp::Swap) {
            (Action::AtomicReturn(operation), Some(self.result(node)))
        } else {
            (Action::Atomic(operation), None)
        };
        let mut data = Operands::new();
        match *args {
            [_, expected, new] if is_lds => data.extend([new, expected].map(|value| self.vgpr_of(value))),
            [_, expected, new] => {
                let both = self.all_dwords(&[new, expected]);
                let tuple = self.new_def(RegFile::Vector, both.len() as u32);
                data.push(self.reg_sequence(tuple, &both));
            }
            _ => data.push(self.vgpr_of(args[1])),
        }
        self.emit_access(action, &mode, result, &data, access);
    }

    pub(super) fn fence(&mut self, order: Order, scope: Scope) {
        self.emit(ATOMIC_FENCE, &waitcnt::fence_operands(order, scope));
    }
}

/// Before RDNA3, a compare-and-swap in LDS took the expected value first.
fn with_operands_exchanged(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        isa::op::DS_CMPSTORE_B32_gfx9 => Some(DS_CMPST_B32_gfx9),
        isa::op::DS_CMPSTORE_B64_gfx9 => Some(DS_CMPST_B64_gfx9),
        isa::op::DS_CMPSTORE_RTN_B32_gfx9 => Some(DS_CMPST_RTN_B32_gfx9),
        isa::op::DS_CMPSTORE_RTN_B64_gfx9 => Some(DS_CMPST_RTN_B64_gfx9),
        _ => None,
    }
}

fn atomic_operation(op: Op) -> Option<AtomicOp> {
    let Op::AtomicRmw(_, operation) = op else { return Some(AtomicOp::CompareSwap) };
    Some(match operation {
        RmwOp::Exchange => AtomicOp::Swap,
        RmwOp::Add => AtomicOp::Add,
        RmwOp::Sub => AtomicOp::Sub,
        RmwOp::And => AtomicOp::And,
        RmwOp::Or => AtomicOp::Or,
        RmwOp::Xor => AtomicOp::Xor,
        RmwOp::SMax => AtomicOp::SMax,
        RmwOp::SMin => AtomicOp::SMin,
        RmwOp::UMax => AtomicOp::UMax,
        RmwOp::UMin => AtomicOp::UMin,
        RmwOp::IncWrap => AtomicOp::Inc,
        RmwOp::DecWrap => AtomicOp::Dec,
        RmwOp::FAdd => AtomicOp::FAdd,
        RmwOp::FMin => AtomicOp::FMin,
        RmwOp::FMax => AtomicOp::FMax,
        RmwOp::Nand | RmwOp::FSub => return None,
    })
}
