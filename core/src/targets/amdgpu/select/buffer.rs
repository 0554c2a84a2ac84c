//! The intrinsics that reach memory through a buffer descriptor.

use smallvec::SmallVec;

use super::Selector;
use super::intrinsics::{Buffer, BufferAction, Format};
use crate::lir::{Call, Flags, Op, Part, Value};
use crate::mir::{MemAccess, MemFlags, Opcode, Operand, Operands};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions::cache_policy::{DLC, GLC};
use crate::targets::amdgpu::instructions::is_inline_constant;
use crate::targets::amdgpu::isa::{Action, Addressing, ISA, MemoryKind, MemoryOp, Variant};
use crate::targets::amdgpu::registers::{RegFile, dword_index, dwords_index};

use Operand::Imm;

/// The bits of the intrinsics' last operand that are not a cache policy.
const SWIZZLED: i64 = 1 << 3;
const VOLATILE: i64 = 1 << 31;
const MAX_OFFSET: i64 = 4095;

/// The size of data that an instruction can move as it is.
fn data_bytes(parts: &[Part]) -> Option<u32> {
    if parts.len() > 1 && parts.iter().any(|part| part.size < 4 || part.in_aggregate) {
        return None;
    }
    Some(parts.iter().map(|part| u32::from(part.size)).sum())
}

fn opcode(buffer: Buffer, bytes: u32, addressing: Addressing, returns: bool) -> Option<Opcode> {
    let (kind, converts) = match buffer.format {
        _ if buffer.is_scalar() => (MemoryKind::ScalarBuffer, false),
        Format::Raw => (MemoryKind::Buffer, false),
        Format::Descriptor => (MemoryKind::Buffer, true),
        Format::Operand => (MemoryKind::TypedBuffer, false),
    };
    let action = match buffer.action {
        BufferAction::Load if converts => Action::LoadFormat,
        BufferAction::Load | BufferAction::ScalarLoad => Action::Load,
        BufferAction::Store if converts => Action::StoreFormat,
        BufferAction::Store => Action::Store,
        BufferAction::Atomic(operation) if returns => Action::AtomicReturn(operation),
        BufferAction::Atomic(operation) => Action::Atomic(operation),
    };
    let variant = if buffer.action == BufferAction::Store { Variant::Exact } else { Variant::Plain };
    MemoryOp { kind, action, bytes: bytes.try_into().ok()?, addressing, variant }.opcode()
}

impl Selector<'_> {
    /// None if the operands or results are not those of a form that can be compiled.
    pub(super) fn buffer(&mut self, node: Value, call: &Call, mut buffer: Buffer) -> Option<()> {
        let (parts, args) = (&call.signature.params, self.cx.legal.args(node));
        let trailing = if buffer.is_scalar() {
            2
        } else {
            3 + usize::from(buffer.is_structured) + usize::from(buffer.format == Format::Operand)
        };
        let (leading, numbers) = args.split_at_checked(args.len().checked_sub(trailing)?)?;
        let descriptor_source = parts[leading.len().checked_sub(1)?].source;
        let (data, descriptor) = leading.split_at(parts.iter().position(|part| part.source == descriptor_source)?);
        let has_data = !matches!(buffer.action, BufferAction::Load | BufferAction::ScalarLoad);
        if has_data == data.is_empty() || numbers.iter().any(|&number| self.dwords(number) != 1) {
            return None;
        }
        let bytes = data_bytes(if buffer.action == BufferAction::Store {
            &parts[..data.len()]
        } else {
            &call.signature.results
        })?;
        // Converted data has a dword for each component.
        let is_narrow =
            |part: &Part| part.size < 4 || part.vector.is_some_and(|piece| piece.is_packed) && part.size < 8;
        if buffer.format != Format::Raw && parts[..data.len()].iter().chain(&call.signature.results).any(is_narrow) {
            return None;
        }
        let aux = self.constant(numbers[trailing - 1])?;
        let descriptor = self.uniform_dwords(descriptor, 4)?;
        let (index, numbers) = numbers.split_at(buffer.is_structured.into());
        if buffer.is_scalar() && self.is_scalar(node) {
            return self.scalar_buffer_load(node, buffer, descriptor, numbers[0], bytes, aux);
        }
        let scalar_offset = match self.constant(numbers[1]).filter(|&offset| is_inline_constant(offset, 1)) {
            _ if buffer.is_scalar() => Imm(0),
            Some(offset) => Imm(offset),
            None => self.uniform_dwords(&numbers[1..2], 1)?,
        };
        if buffer.is_scalar() {
            buffer.action = BufferAction::Load;
        }
        let (lane_offset, offset) = match self.constant(numbers[0]) {
            Some(offset @ 0..=MAX_OFFSET) => (None, offset),
            _ => {
                let (base, offset) = self.split_offset(numbers[0], MAX_OFFSET);
                (Some(base), offset)
            }
        };
        let address: SmallVec<[Value; 2]> = index.iter().copied().chain(lane_offset).collect();
        let addressing = match (buffer.is_structured, lane_offset.is_some()) {
            (false, false) => Addressing::Offset,
            (false, true) => Addressing::Offen,
            (true, false) => Addressing::Idxen,
            (true, true) => Addressing::Bothen,
        };
        let is_atomic = matches!(buffer.action, BufferAction::Atomic(_));
        let returns = is_atomic && self.cx.use_count(node) > 0;
        let opcode = opcode(buffer, bytes, addressing, returns).filter(|&opcode| self.subtarget.has_opcode(opcode))?;

        let stored = if has_data { Some(self.tuple(data)?) } else { None };
        let loaded = match ISA.operands(opcode)[0].class {
            Some(class) if !has_data || returns => Some(self.new_def(RegFile::Vector, ISA.class_bits(class) / 32)),
            _ => None,
        };
        let mut operands: Operands = loaded.into_iter().chain(stored).collect();
        if !address.is_empty() {
            operands.push(self.tuple(&address)?);
        }
        operands.extend([descriptor, scalar_offset, Imm(offset)]);
        if buffer.format == Format::Operand {
            operands.push(Imm(self.constant(numbers[2])? & 0x7f));
        }
        let (policy, is_volatile) = (self.known_policy(aux), aux & VOLATILE != 0);
        let mut flags = if has_data { MemFlags::STORE } else { MemFlags::LOAD };
        flags.set(MemFlags::VOLATILE, is_volatile);
        if is_atomic {
            flags |= MemFlags::LOAD | MemFlags::ATOMIC;
            operands.push(Imm(policy & !(GLC | DLC) | if returns { GLC } else { 0 }));
        } else {
            let forced = self.subtarget.cache_policy(flags);
            operands.extend([Imm(policy | forced), Imm((aux & SWIZZLED != 0).into())]);
        }
        self.buffer_access(opcode, &operands, flags, bytes);
        if let Some(loaded) = loaded {
            self.copy_results(loaded, node);
        }
        Some(())
    }

    /// The bits of an intrinsic's last operand that are a cache policy on this GPU.
    fn known_policy(&self, aux: i64) -> i64 {
        self.subtarget.cache_policy_bits().iter().map(|(bit, _)| aux & bit).sum()
    }

    /// The hardware adds the two parts without wrapping.
    fn split_offset(&self, offset: Value, most: i64) -> (Value, i64) {
        let cannot_wrap = |base: Value| {
            self.cx.legal[offset].flags.contains(Flags::NO_UNSIGNED_WRAP)
                || self.cx.legal.bits(base).is_non_negative(self.cx.legal.ty(base))
        };
        match self.definition(offset) {
            Some((Op::Add, &[base, _])) => {
                self.split(offset, |rest, constant| rest == base && cannot_wrap(base) && (0..=most).contains(&constant))
            }
            _ => (offset, 0),
        }
    }

    fn scalar_buffer_load(
        &mut self,
        node: Value,
        buffer: Buffer,
        descriptor: Operand,
        offset: Value,
        bytes: u32,
        aux: i64,
    ) -> Option<()> {
        if bytes < 4 {
            return None;
        }
        let dwords = (bytes / 4).next_power_of_two();
        let (register, offset) = match self.constant(offset) {
            Some(offset @ 0..=0xf_ffff) => (None, offset),
            _ => {
                let (base, offset) = self.split_offset(offset, 0xf_ffff);
                (Some(self.uniform_dwords(&[base], 1)?), offset)
            }
        };
        let opcode = opcode(
            buffer,
            4 * dwords,
            if register.is_some() { Addressing::Soffset } else { Addressing::Offset },
            false,
        )?;
        let loaded = self.new_def(RegFile::Scalar, dwords);
        let operands: Operands = [loaded, descriptor]
            .into_iter()
            .chain(register)
            .chain([Imm(offset), Imm(self.known_policy(aux) & (GLC | DLC))])
            .collect();
        self.buffer_access(opcode, &operands, MemFlags::LOAD | MemFlags::INVARIANT, 4 * dwords);
        self.copy_results(loaded, node);
        Some(())
    }

    fn buffer_access(&mut self, opcode: Opcode, operands: &[Operand], flags: MemFlags, bytes: u32) {
        let access = self
            .cx
            .func
            .accesses
            .push(MemAccess { address_space: space::BUFFER_RESOURCE, ..MemAccess::new(flags, bytes, 1) });
        self.access(opcode, operands, access);
    }

    /// Values that must be the same in all lanes, in scalar registers.
    fn uniform_dwords(&mut self, values: &[Value], count: u32) -> Option<Operand> {
        if values.iter().any(|&value| self.uniformity.is_divergent(value, self.cx.block)) {
            let refusal = self.unsupported("a buffer descriptor or scalar offset that may differ between lanes");
            self.refusal = Some(refusal.help("pass it `inreg`, or through `llvm.amdgcn.readfirstlane`"));
        }
        let dwords = self.all_dwords(values);
        if dwords.len() != count as usize {
            return None;
        }
        let tuple = self.new_def(RegFile::Scalar, count);
        Some(if count == 1 { self.in_sgpr(dwords[0], 1) } else { self.reg_sequence(tuple, &dwords) })
    }

    fn tuple(&mut self, values: &[Value]) -> Option<Operand> {
        if let [only] = *values {
            return Some(self.vgpr_of(only));
        }
        let dwords = self.all_dwords(values);
        if dwords.len() > 4 {
            return None;
        }
        let tuple = self.new_def(RegFile::Vector, dwords.len() as u32);
        Some(self.reg_sequence(tuple, &dwords))
    }

    /// Gives each result of the node its dwords of a loaded tuple.
    fn copy_results(&mut self, loaded: Operand, node: Value) {
        let Some((tuple, class)) = loaded.virt().and_then(|reg| Some((reg, self.cx.func[reg].class?))) else { return };
        let mut first = 0;
        for value in self.cx.legal.results(node) {
            let (result, dwords) = (self.result(value), self.dwords(value));
            self.emit_copy(
                result,
                Operand::read_part(tuple, dwords_index(class, first, dwords).unwrap_or(dword_index(first))),
            );
            first += dwords;
        }
    }
}
