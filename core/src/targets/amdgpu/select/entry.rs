//! The start and end of a function: its preloaded values, its LDS, its arguments and its results.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::Selector;
use super::intrinsics::Intrinsic;
use crate::diagnostics::{Diagnostic, Remark};
use crate::ir::{ConstData, FunctionHeader, GlobalKind, ParamFlags};
use crate::lir::{Op, Value};
use crate::mir::{Inst, MemAccess, MemFlags, MemObject, Operand, Operands, PhysReg, RegFlags, Symbol};
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::abi::{self, DwordLocation, KernargLayout, PreloadedValue, PreloadedValues};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::passes::resource_usage;
use crate::targets::amdgpu::registers::{RegFile, dwords, vgpr};
use crate::targets::amdgpu::subtarget::MAX_LDS_BYTES;

use Operand::Imm;

/// How clang names the callable copy that it makes of an OpenCL kernel.
const CALLABLE_COPY: &str = "__clang_ocl_kern_imp_";

impl<'a> Selector<'a> {
    fn header(&self) -> &'a FunctionHeader {
        self.source.module[self.source.id].function().expect("a body belongs to a function")
    }

    pub(super) fn check_signature(&mut self) {
        if self.subtarget.is_kernel && !self.cx.legal.signature.results.is_empty() {
            self.refuse("a kernel that returns a value");
        } else if self.header().signature.params.iter().any(|param| param.flags.contains(ParamFlags::BYVAL)) {
            self.refuse("a `byval` parameter on a GPU");
        }
    }

    /// Finds the preloaded values that are used, since in a kernel each one's register depends on the others.
    pub(super) fn allocate_preloaded_registers(&mut self) {
        let legal = self.cx.legal;
        for &node in legal.order.iter().flat_map(|&block| &legal[block].body) {
            if let Op::Intrinsic(call) = legal.op(node)
                && let Some(Intrinsic::Preloaded(value)) = self.intrinsics[call]
            {
                self.preloaded |= value.flags();
            }
        }
        if self.subtarget.is_kernel {
            // The assembler wants at least one workgroup id.
            if !self.preloaded.intersects(PreloadedValues::WORKGROUP_IDS) {
                self.preloaded |= PreloadedValues::WORKGROUP_ID_X;
            }
            let layout = KernargLayout::new(&self.source.module.pool, self.header());
            let bytes = if self.preloaded.contains(PreloadedValues::IMPLICIT_ARG_PTR) {
                layout.hidden_offset() + self.subtarget.hidden_argument_bytes
            } else {
                layout.size.next_multiple_of(4)
            };
            self.cx.func.resources.push((resource_usage::ARGUMENTS, bytes));
        }
        self.cx.func.target_state = self.preloaded.bits();
    }

    /// The best aligned variables come first. Those whose size is given at launch share the place after the others.
    pub(super) fn allocate_lds(&mut self) {
        let module = self.source.module;
        let mut variables: Vec<(Symbol, u32, u64)> = Vec::new();
        for value in (0..self.cx.legal.value_count()).map(Value::new).filter(|&value| self.cx.use_count(value) > 0) {
            let Op::Symbol(symbol, _) = self.cx.legal.op(value) else { continue };
            let global = module.find(&self.cx.func.symbols[symbol].name).map(|id| &module[id]);
            if let Some(GlobalKind::Variable(variable)) =
                global.filter(|global| global.address_space == space::LOCAL).map(|global| &global.kind)
            {
                if variable.initializer.is_some_and(|value| module.pool[value] != ConstData::Undef) {
                    let span = global.map_or(self.cx.origin, |global| global.span);
                    self.refusal = Some(Diagnostic::unsupported(span, "an LDS variable with an initial value"));
                }
                let size = module.pool.size_of(variable.ty);
                // As in LLVM, a variable is aligned for the widest access that fits in it.
                let natural = size.clamp(4, 16).next_power_of_two() as u32;
                variables.push((symbol, self.cx.func.symbols[symbol].align.max(natural), size));
            }
        }
        variables.sort_by_key(|&(symbol, ..)| symbol.as_u32());
        variables.dedup();
        variables.sort_by_key(|&(_, align, size)| (size == 0, Reverse(align)));
        let reserved = if self.subtarget.is_kernel { self.subtarget.min_lds_bytes } else { 0 };
        let mut end = 0u64;
        for &(symbol, align, size) in &variables {
            if size == 0 {
                end = end.max(reserved);
            }
            end = end.next_multiple_of(align.into());
            self.lds_addresses.insert(symbol, end as i64);
            end = end.saturating_add(size).min(1 << 40);
        }
        let end = end.max(reserved);
        if end > MAX_LDS_BYTES {
            self.refuse(format_args!("a workgroup that needs {end} bytes of LDS, more than its {MAX_LDS_BYTES}"));
        }
        self.cx.func.resources.push((resource_usage::LDS, end));
        if !variables.is_empty() && !self.subtarget.is_kernel {
            let message = "this function uses LDS variables, which only a kernel can allocate";
            let fact = "kernels of this module get an inlined copy; any other caller must leave it the start of LDS";
            if self.cx.legal.name.starts_with(CALLABLE_COPY) || module[self.source.id].linkage.is_local() {
                self.cx.log.remark(|| Remark::analysis(self.cx.legal.span, format!("{message}: {fact}")).routine());
            } else {
                self.cx.log.report(Diagnostic::note("lds-in-function", self.cx.legal.span, message).with_note(fact));
            }
        }
    }

    /// A copy of a register as it was at the start.
    fn live_in_copy(&mut self, reg: PhysReg) -> Operand {
        if let Some(&(_, known)) = self.live_ins.iter().find(|(other, _)| *other == reg) {
            return Operand::read(known);
        }
        let copy = self.cx.func.new_vreg(self.subtarget.class(RegFile::of_reg(reg), dwords(reg).count() as u32));
        self.live_ins.push((reg, copy));
        Operand::read(copy)
    }

    pub(super) fn preloaded_value(&mut self, node: Value, input: PreloadedValue) -> Option<()> {
        let reg = if self.subtarget.is_kernel {
            self.preloaded.kernel_register(input, self.subtarget)
        } else {
            input.function_register()
        };
        if dwords(reg).count() as u32 != self.dwords(node)
            || (input == PreloadedValue::KernargSegmentPtr && !self.subtarget.is_kernel)
        {
            return None;
        }
        let (result, mut value) = (self.result(node), self.live_in_copy(reg));
        match input {
            PreloadedValue::WorkitemId(0)
                if self.subtarget.is_kernel
                    && !self.preloaded.intersects(PreloadedValues::WORKITEM_ID_Y | PreloadedValues::WORKITEM_ID_Z) => {}
            PreloadedValue::WorkitemId(0) => value = self.valu(V_AND_B32_e64, &[Imm(0x3ff), value]),
            PreloadedValue::WorkitemId(dimension) => {
                value = self.valu(V_BFE_U32_e64, &[value, Imm(10 * i64::from(dimension)), Imm(10)])
            }
            _ => {}
        }
        self.emit_copy(result, value);
        Some(())
    }

    /// Comes last, when all that is needed of the initial registers is known.
    pub(super) fn lower_formal_arguments(&mut self) {
        let legal = self.cx.legal;
        self.cx.start_at_top(legal.span);
        for (&param, location) in
            legal.params.iter().zip(abi::argument_locations(&legal.signature.params, self.subtarget))
        {
            if let Some(&DwordLocation::Vgpr(last)) = location.dwords.last() {
                let on_stack = (last + 1).saturating_sub(abi::ARGUMENT_VGPRS);
                self.cx.func.frame.max_call_frame_size = 4 * u64::from(on_stack);
            }
            if self.cx.known_vreg(param).is_none() {
                continue;
            }
            let dwords: Operands = location.dwords.iter().map(|&dword| self.argument_dword(dword)).collect();
            let result = self.result(param);
            self.reg_sequence(result, &dwords);
        }
        self.cx.start_at_top(legal.span);
        self.live_ins.sort_by_key(|(reg, _)| reg.0);
        for &(reg, copy) in &self.live_ins {
            self.cx.insert(Inst::copy(Operand::def(copy), Operand::read(reg), self.cx.origin));
            self.cx.func[self.cx.block].live_in.push(reg);
        }
    }

    fn argument_dword(&mut self, location: DwordLocation) -> Operand {
        let dword = match location {
            DwordLocation::Sgpr(sgpr) => return self.live_in_copy(sgpr),
            DwordLocation::Vgpr(dword) => dword,
        };
        let Some(on_stack) = dword.checked_sub(abi::ARGUMENT_VGPRS) else { return self.live_in_copy(vgpr(dword)) };
        let (slot, result) =
            (self.cx.func.frame.add_fixed(4, 4, 4 * i64::from(on_stack)), self.new_def(RegFile::Vector, 1));
        let mem = MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT, 4, 4).at(MemObject::Private(slot), 0);
        let access = self.cx.func.accesses.push(MemAccess { address_space: space::PRIVATE, ..mem });
        self.access(SCRATCH_LOAD_DWORD_SADDR, &[result, Operand::Frame(slot), Imm(0), Imm(0)], access);
        result.as_read()
    }

    pub(super) fn select_return(&mut self, values: &[Value]) {
        if self.subtarget.is_kernel {
            return self.emit(S_ENDPGM, &[Imm(0)]);
        }
        let dwords = self.all_dwords(values);
        for (&dword, number) in dwords.iter().zip(0..) {
            self.emit_copy(Operand::def(vgpr(number)), dword);
        }
        let read = (0..dwords.len() as u32).map(|number| Operand::implicit_read(vgpr(number)));
        self.emit(
            S_SETPC_B64_return,
            &[Operand::flagged(abi::RETURN_ADDRESS, RegFlags::UNDEF)].into_iter().chain(read).collect::<Operands>(),
        );
    }
}
