//! The intrinsics that reach memory through a buffer descriptor.

use smallvec::SmallVec;

use super::Selector;
use super::intrinsics::{Buffer, BufferAction, Format};
use crate::lir::{Call, Flags, Op, Part, Value};
use crate::mir::{MemAccess, MemFlags, Opcode, Operand, Operands};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::instructions::is_inline_constant;
use crate::targets::amdgpu::instructions::policy::{DLC, GLC, SLC};
use crate::targets::amdgpu::isa::ISA;
use crate::targets::amdgpu::registers::{RegFile, dword_index, dwords_index};

use Operand::Imm;

/// The bits of the intrinsics' last operand that are not a cache policy.
const SWIZZLED: i64 = 1 << 3;
const VOLATILE: i64 = 1 << 31;
const MAX_OFFSET: i64 = 4095;

/// The size of data that an instruction can move as it is.
fn data_bytes(parts: &[Part]) -> Option<u32> {
    (parts.len() == 1 || parts.iter().all(|part| part.size >= 4 && !part.in_aggregate))
        .then(|| parts.iter().map(|part| u32::from(part.size)).sum())
}

fn opcode(buffer: Buffer, bytes: u32, addressing: &str, returns: bool) -> Option<Opcode> {
    let dwords = if bytes == 4 { String::new() } else { format!("X{}", bytes / 4) };
    let (verb, exact) = if buffer.action == BufferAction::Store { ("STORE", "_exact") } else { ("LOAD", "") };
    let width = match (buffer.format, bytes) {
        (Format::Raw, 1) => if exact.is_empty() { "UBYTE" } else { "BYTE" }.to_owned(),
        (Format::Raw, 2) => if exact.is_empty() { "USHORT" } else { "SHORT" }.to_owned(),
        (Format::Raw, _) => format!("DWORD{dwords}"),
        _ => format!("FORMAT_{}", "XYZW".get(..bytes as usize / 4)?),
    };
    let (typed, returning) =
        (if buffer.format == Format::Operand { "T" } else { "" }, if returns { "_RTN" } else { "" });
    ISA.opcode_named(&match buffer.action {
        BufferAction::ScalarLoad => format!("S_BUFFER_LOAD_{width}{addressing}"),
        BufferAction::Atomic(name) if bytes == 4 => format!("BUFFER_ATOMIC_{name}{addressing}{returning}"),
        BufferAction::Atomic(name) => format!("BUFFER_ATOMIC_{name}_{dwords}{addressing}{returning}"),
        _ => format!("{typed}BUFFER_{verb}_{width}{addressing}{exact}"),
    })
}

impl Selector<'_> {
    /// None if the operands or results are not those of a form that can be compiled.
    pub(super) fn buffer(&mut self, node: Value, call: &Call, mut buffer: Buffer) -> Option<()> {
        let (parts, args) = (&call.signature.params, self.legal.args(node));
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
        let settings = self.constant(numbers[trailing - 1])?;
        let descriptor = self.uniform_dwords(descriptor, 4)?;
        let (index, numbers) = numbers.split_at(buffer.is_structured.into());
        if buffer.is_scalar() && self.is_scalar(node) {
            return self.scalar_buffer_load(node, buffer, descriptor, numbers[0], bytes, settings);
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
        let addressing =
            [["_OFFSET", "_OFFEN"], ["_IDXEN", "_BOTHEN"]][index.len()][usize::from(lane_offset.is_some())];
        let is_atomic = matches!(buffer.action, BufferAction::Atomic(_));
        let returns = is_atomic && self.use_counts[node] > 0;
        let opcode = opcode(buffer, bytes, addressing, returns)?;

        let stored = if has_data { Some(self.tuple(data)?) } else { None };
        let loaded = (!has_data || returns).then(|| {
            Operand::def(self.func.new_vreg(ISA.operands(opcode)[0].class.unwrap_or(RegFile::Vector.class(1, false))))
        });
        let mut operands: Operands = loaded.into_iter().chain(stored).collect();
        if !address.is_empty() {
            operands.push(self.tuple(&address)?);
        }
        operands.extend([descriptor, scalar_offset, Imm(offset)]);
        if buffer.format == Format::Operand {
            operands.push(Imm(self.constant(numbers[2])? & 0x7f));
        }
        let is_volatile = settings & VOLATILE != 0;
        let mut flags = if has_data { MemFlags::STORE } else { MemFlags::LOAD };
        flags.set(MemFlags::VOLATILE, is_volatile);
        if is_atomic {
            flags |= MemFlags::LOAD | MemFlags::ATOMIC;
            operands.push(Imm(settings & SLC | if returns { GLC } else { 0 }));
        } else {
            let forced = if !is_volatile {
                0
            } else if has_data {
                DLC
            } else {
                GLC | DLC
            };
            operands.extend([Imm(settings & (GLC | SLC | DLC) | forced), Imm((settings & SWIZZLED != 0).into())]);
        }
        self.buffer_access(opcode, &operands, flags, bytes);
        loaded.into_iter().for_each(|loaded| self.copy_results(loaded, node));
        Some(())
    }

    /// The hardware adds the two parts without wrapping.
    fn split_offset(&self, offset: Value, most: i64) -> (Value, i64) {
        let cannot_wrap = |base: Value| {
            self.legal[offset].flags.contains(Flags::NO_UNSIGNED_WRAP)
                || self.legal.bits(base).is_non_negative(self.legal.ty(base))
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
        settings: i64,
    ) -> Option<()> {
        let dwords = Some(bytes / 4).filter(|&dwords| dwords > 0)?.next_power_of_two();
        let (register, offset) = match self.constant(offset) {
            Some(offset @ 0..=0xf_ffff) => (None, offset),
            _ => {
                let (base, offset) = self.split_offset(offset, 0xf_ffff);
                (Some(self.uniform_dwords(&[base], 1)?), offset)
            }
        };
        let opcode = opcode(buffer, 4 * dwords, if register.is_some() { "_SGPR_IMM" } else { "_IMM" }, false)?;
        let loaded = self.new_def(RegFile::Scalar, dwords);
        let operands: Operands = [loaded, descriptor]
            .into_iter()
            .chain(register)
            .chain([Imm(offset), Imm(settings & (GLC | DLC))])
            .collect();
        self.buffer_access(opcode, &operands, MemFlags::LOAD | MemFlags::INVARIANT, 4 * dwords);
        self.copy_results(loaded, node);
        Some(())
    }

    fn buffer_access(&mut self, opcode: Opcode, operands: &[Operand], flags: MemFlags, bytes: u32) {
        let access = self
            .func
            .accesses
            .push(MemAccess { address_space: space::BUFFER_RESOURCE, ..MemAccess::new(flags, bytes, 1) });
        self.access(opcode, operands, access);
    }

    /// Values that must be the same in all lanes, in scalar registers.
    fn uniform_dwords(&mut self, values: &[Value], count: u32) -> Option<Operand> {
        if values.iter().any(|&value| self.uniformity.is_divergent(value, self.block)) {
            self.refuse("a buffer descriptor or scalar offset that may differ between lanes");
            self.diagnostic = self
                .diagnostic
                .take()
                .map(|diagnostic| diagnostic.help("pass it `inreg`, or through `llvm.amdgcn.readfirstlane`"));
        }
        let dwords = Some(self.all_dwords(values)).filter(|dwords| dwords.len() == count as usize)?;
        let tuple = self.new_def(RegFile::Scalar, count);
        Some(if count == 1 { self.in_sgpr(dwords[0], 1) } else { self.reg_sequence(tuple, &dwords) })
    }

    fn tuple(&mut self, values: &[Value]) -> Option<Operand> {
        if let [only] = *values {
            return Some(self.vgpr_of(only));
        }
        let dwords = Some(self.all_dwords(values)).filter(|dwords| dwords.len() <= 4)?;
        let tuple = self.new_def(RegFile::Vector, dwords.len() as u32);
        Some(self.reg_sequence(tuple, &dwords))
    }

    /// Gives each result of the node its dwords of a loaded tuple.
    fn copy_results(&mut self, loaded: Operand, node: Value) {
        let Some((tuple, class)) = loaded.virt().and_then(|reg| Some((reg, self.func[reg].class?))) else { return };
        let mut first = 0;
        for value in self.legal.results(node) {
            let (result, dwords) = (self.result(value), self.dwords(value));
            self.emit_copy(
                result,
                Operand::read_part(tuple, dwords_index(class, first, dwords).unwrap_or(dword_index(first))),
            );
            first += dwords;
        }
    }
}
