//! The start and end of a function: its inputs, its share of LDS, its arguments and its results.

use cranelift_entity::EntityRef;

use super::Selector;
use super::intrinsics::Intrinsic;
use crate::diagnostics::{Diagnostic, Remark};
use crate::ir::{CallingConvention, ConstData, FunctionHeader, GlobalKind, ParamFlags};
use crate::lir::{Op, Part, Value};
use crate::mir::{Inst, MemAccess, MemFlags, MemObject, Operand, Operands, PhysReg, RegFlags, Symbol};
use crate::pass::Log;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::abi::{self, ArgLocation, KernargLayout, PreloadedValue, PreloadedValues};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::passes::resource_usage;
use crate::targets::amdgpu::registers::{RegFile, dwords, vgpr};

use Operand::Imm;

/// Five waves with all 256 vector registers fit in each of the four SIMDs that run a workgroup.
const MAX_BARRIER_FREE_WORKGROUP: u32 = 5 * 4 * 32;
const MAX_LDS_BYTES: u64 = 64 << 10;
/// How clang names the callable copy that it makes of an OpenCL kernel.
const CALLABLE_COPY: &str = "__clang_ocl_kern_imp_";

impl<'a> Selector<'a> {
    fn header(&self) -> &'a FunctionHeader {
        self.source.module[self.source.id].function().expect("a body belongs to a function")
    }

    fn is_kernel(&self) -> bool {
        self.preloaded.contains(PreloadedValues::KERNEL)
    }

    /// Finds the inputs that are used, since each one's register depends on the others.
    pub(super) fn allocate_preloaded_registers(&mut self, log: &mut Log) {
        let legal = self.legal;
        for &node in legal.order.iter().flat_map(|&block| &legal[block].body) {
            if let Op::Intrinsic(call) = legal.op(node)
                && let Some(Intrinsic::PreloadedValue(input)) = self.intrinsics[call]
            {
                self.preloaded |= input.flags();
            }
        }
        if self.is_kernel() {
            self.preloaded
                .set(PreloadedValues::LARGE_WORKGROUP, abi::workgroup_size(self.header()) > MAX_BARRIER_FREE_WORKGROUP);
            // The assembler wants one.
            self.preloaded.set(
                PreloadedValues::WORKGROUP_ID_X,
                self.preloaded.contains(PreloadedValues::WORKGROUP_ID_X)
                    || !self.preloaded.intersects(PreloadedValues::WORKGROUP_IDS),
            );
            let arguments = KernargLayout::new(&self.source.module.pool, self.header());
            let has_hidden = self.preloaded.contains(PreloadedValues::IMPLICIT_ARG_PTR);
            let bytes = if has_hidden {
                arguments.hidden_offset() + abi::HIDDEN_BYTES
            } else {
                arguments.size.next_multiple_of(4)
            };
            self.func.resources.push((resource_usage::ARGUMENTS, bytes));
        }
        self.func.target_state = self.preloaded.bits();
        self.allocate_lds(log);
        match self.header().signature.convention {
            CallingConvention::Other(name) => self.refuse(format_args!("the calling convention `{name}`")),
            _ if self.is_kernel() && !legal.signature.results.is_empty() => {
                self.refuse("a kernel that returns a value")
            }
            _ if self.header().signature.params.iter().any(|param| param.flags.contains(ParamFlags::BYVAL)) => {
                self.refuse("a `byval` parameter on a GPU");
            }
            _ => {}
        }
    }

    /// The best aligned variables come first. Those whose size is given at launch share the place after the others.
    fn allocate_lds(&mut self, log: &mut Log) {
        let module = self.source.module;
        let mut variables: Vec<(Symbol, u32, u64)> = Vec::new();
        for value in (0..self.legal.value_count()).map(Value::new).filter(|&value| self.use_counts[value] > 0) {
            let Op::Symbol(symbol, _) = self.legal.op(value) else { continue };
            let global = module.find(&self.func.symbols[symbol].name).map(|id| &module[id]);
            if let Some(GlobalKind::Variable(variable)) =
                global.filter(|global| global.address_space == space::LOCAL).map(|global| &global.kind)
            {
                if variable.initializer.is_some_and(|value| module.pool[value] != ConstData::Undef) {
                    let span = global.map_or(self.span, |global| global.span);
                    self.diagnostic = Some(Diagnostic::unsupported(span, "an LDS variable with an initial value"));
                }
                let size = module.pool.size_of(variable.ty);
                variables.push((symbol, self.func.symbols[symbol].align.max(4), size));
            }
        }
        variables.sort_by_key(|&(symbol, ..)| symbol.as_u32());
        variables.dedup();
        variables.sort_by_key(|&(_, align, size)| (i64::from(size == 0) << 32) - i64::from(align));
        let mut end = 0u64;
        for &(symbol, align, size) in &variables {
            end = end.next_multiple_of(align.into());
            self.lds_addresses.insert(symbol, end as i64);
            end = end.saturating_add(size).min(1 << 40);
        }
        if end > MAX_LDS_BYTES {
            self.refuse(format_args!("a workgroup that needs {end} bytes of LDS, more than its {MAX_LDS_BYTES}"));
        }
        self.func.resources.push((resource_usage::LDS, end));
        if !variables.is_empty() && !self.is_kernel() {
            let message = "this function uses LDS variables, which only a kernel can allocate";
            let fact = "kernels of this module get an inlined copy; any other caller must leave it the start of LDS";
            if self.legal.name.starts_with(CALLABLE_COPY) || module[self.source.id].linkage.is_local() {
                log.remark(|| Remark::analysis(self.legal.span, format!("{message}: {fact}")));
            } else {
                log.report(Diagnostic::note("lds-in-function", self.legal.span, message).with_note(fact));
            }
        }
    }

    /// A copy of a register as it was at the start.
    fn live_in_copy(&mut self, reg: PhysReg) -> Operand {
        if let Some(&(_, known)) = self.live_ins.iter().find(|(other, _)| *other == reg) {
            return Operand::read(known);
        }
        let copy = self.func.new_vreg(RegFile::of_reg(reg).class(dwords(reg).count() as u32, false));
        self.live_ins.push((reg, copy));
        Operand::read(copy)
    }

    pub(super) fn input(&mut self, node: Value, input: PreloadedValue) -> Option<()> {
        let reg = self.preloaded.register(input);
        if dwords(reg).count() as u32 != self.dwords(node)
            || (input == PreloadedValue::KernargSegmentPtr && !self.is_kernel())
        {
            return None;
        }
        let (result, mut value) = (self.result(node), self.live_in_copy(reg));
        match input {
            PreloadedValue::WorkitemId(0)
                if self.is_kernel()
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
        let legal = self.legal;
        for (&param, location) in legal.params.iter().zip(abi::argument_locations(&legal.signature.params)) {
            if let ArgLocation::Vgpr(first) = location {
                let on_stack = (first + self.dwords(param)).saturating_sub(abi::ARGUMENT_VGPRS);
                self.func.frame.max_call_frame_size = 4 * u64::from(on_stack);
            }
            if self.regs[param].is_none() {
                continue;
            }
            let mut dwords = Operands::new();
            for dword in 0..self.dwords(param) {
                dwords.push(match location {
                    ArgLocation::Sgpr(first) => {
                        self.live_in_copy(abi::scalar_argument(first + dword).expect("it was placed there"))
                    }
                    ArgLocation::Vgpr(first) => self.argument_dword(first + dword),
                    ArgLocation::UpperHalf(shared) => {
                        let both = self.argument_dword(shared);
                        self.valu(V_LSHRREV_B32_e64, &[Imm(16), both])
                    }
                });
            }
            let result = self.result(param);
            self.reg_sequence(result, &dwords);
        }
        self.put_first();
        self.live_ins.sort_by_key(|(reg, _)| reg.0);
        for &(reg, copy) in &self.live_ins {
            self.code.push(Inst::copy(Operand::def(copy), Operand::read(reg), self.span));
            self.func[self.block].live_in.push(reg);
        }
    }

    fn argument_dword(&mut self, dword: u32) -> Operand {
        let Some(on_stack) = dword.checked_sub(abi::ARGUMENT_VGPRS) else { return self.live_in_copy(vgpr(dword)) };
        let (slot, result) =
            (self.func.frame.add_fixed(4, 4, 4 * i64::from(on_stack)), self.new_def(RegFile::Vector, 1));
        let mem = MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT, 4, 4).at(MemObject::Private(slot), 0);
        let access = self.func.accesses.push(MemAccess { address_space: space::PRIVATE, ..mem });
        self.access(SCRATCH_LOAD_DWORD_SADDR, &[result, Operand::Frame(slot), Imm(0), Imm(0)], access);
        result.as_read()
    }

    pub(super) fn select_return(&mut self, values: &[Value]) {
        if self.is_kernel() {
            return self.emit(S_ENDPGM, &[Imm(0)]);
        }
        let in_vgprs: Vec<_> =
            self.legal.signature.results.iter().map(|&part| Part { in_register: false, ..part }).collect();
        let mut dwords = Operands::new();
        for (&value, location) in values.iter().zip(abi::argument_locations(&in_vgprs)) {
            let own = self.all_dwords(&[value]);
            match location {
                ArgLocation::UpperHalf(shared) => {
                    let low_halves = Imm(0x0504_0100);
                    dwords[shared as usize] = self.valu(V_PERM_B32_e64, &[own[0], dwords[shared as usize], low_halves]);
                }
                _ => dwords.extend(own),
            }
        }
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
