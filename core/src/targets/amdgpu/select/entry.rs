//! The start and end of a function: its inputs, its share of LDS, its arguments and its results.

use cranelift_entity::EntityRef;

use super::Selector;
use crate::diagnostics::{Diagnostic, Remark};
use crate::ir::{CallingConvention, ConstData, FunctionHeader, GlobalKind, ParamFlags};
use crate::lir::{Op, Part, Value};
use crate::mir::{Inst, MemAccess, MemFlags, MemObject, Operand, Operands, PhysReg, Symbol};
use crate::pass::Log;
use crate::targets::amdgpu::abi::{self, Input, Inputs, KernelArguments, Place};
use crate::targets::amdgpu::gpu::space;
use crate::targets::amdgpu::intrinsics::Builtin;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::{File, vgpr, words};
use crate::targets::amdgpu::resources;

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
        self.inputs.contains(Inputs::KERNEL)
    }

    /// Finds the inputs that are used, since each one's register depends on the others.
    pub(super) fn lay_out_inputs(&mut self, log: &mut Log) {
        let legal = self.legal;
        for &node in legal.order.iter().flat_map(|&block| &legal[block].body) {
            if let Op::Intrinsic(call) = legal.op(node)
                && let Some(Builtin::Input(input)) = self.builtins[call]
            {
                self.inputs |= input.flags();
            }
        }
        if self.is_kernel() {
            self.inputs.set(Inputs::LARGE_WORKGROUP, abi::workgroup_size(self.header()) > MAX_BARRIER_FREE_WORKGROUP);
            // The assembler wants one.
            self.inputs.set(
                Inputs::WORKGROUP_X,
                self.inputs.contains(Inputs::WORKGROUP_X) || !self.inputs.intersects(Inputs::WORKGROUP),
            );
            let arguments = KernelArguments::new(&self.source.module.pool, self.header());
            let has_hidden = self.inputs.contains(Inputs::HIDDEN_ARGUMENTS);
            let bytes = if has_hidden {
                arguments.hidden_offset() + abi::HIDDEN_BYTES
            } else {
                arguments.size.next_multiple_of(4)
            };
            self.func.resources.push((resources::ARGUMENTS, bytes));
        }
        self.func.target_state = self.inputs.bits();
        self.lay_out_lds(log);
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
    fn lay_out_lds(&mut self, log: &mut Log) {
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
        self.func.resources.push((resources::LDS, end));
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
    fn initial(&mut self, reg: PhysReg) -> Operand {
        if let Some(&(_, known)) = self.input_regs.iter().find(|(other, _)| *other == reg) {
            return Operand::read(known);
        }
        let copy = self.func.new_vreg(File::of_reg(reg).class(words(reg).count() as u32, false));
        self.input_regs.push((reg, copy));
        Operand::read(copy)
    }

    pub(super) fn input(&mut self, node: Value, input: Input) -> Option<()> {
        let reg = self.inputs.register(input);
        if words(reg).count() as u32 != self.words(node) || (input == Input::Arguments && !self.is_kernel()) {
            return None;
        }
        let (result, mut value) = (self.result(node), self.initial(reg));
        match input {
            Input::WorkItem(0)
                if self.is_kernel() && !self.inputs.intersects(Inputs::WORK_ITEM_Y | Inputs::WORK_ITEM_Z) => {}
            Input::WorkItem(0) => value = self.computed(V_AND_B32_e64, &[Imm(0x3ff), value]),
            Input::WorkItem(dimension) => {
                value = self.computed(V_BFE_U32_e64, &[value, Imm(10 * i64::from(dimension)), Imm(10)])
            }
            _ => {}
        }
        self.assign(result, value);
        Some(())
    }

    /// Comes last, when all that is needed of the initial registers is known.
    pub(super) fn receive_arguments(&mut self) {
        let legal = self.legal;
        for (&param, place) in legal.params.iter().zip(abi::argument_places(&legal.signature.params)) {
            if let Place::Vector(first) = place {
                let on_stack = (first + self.words(param)).saturating_sub(abi::ARGUMENT_VGPRS);
                self.func.frame.max_call_frame_size = 4 * u64::from(on_stack);
            }
            if self.regs[param].is_none() {
                continue;
            }
            let mut words = Operands::new();
            for word in 0..self.words(param) {
                words.push(match place {
                    Place::Scalar(first) => {
                        self.initial(abi::scalar_argument(first + word).expect("it was placed there"))
                    }
                    Place::Vector(first) => self.argument_word(first + word),
                    Place::UpperHalf(shared) => {
                        let both = self.argument_word(shared);
                        self.computed(V_LSHRREV_B32_e64, &[Imm(16), both])
                    }
                });
            }
            let result = self.result(param);
            self.join(result, &words);
        }
        self.put_first();
        self.input_regs.sort_by_key(|(reg, _)| reg.0);
        for &(reg, copy) in &self.input_regs {
            self.code.push(Inst::copy(Operand::def(copy), Operand::read(reg), self.span));
            self.func[self.block].live_in.push(reg);
        }
    }

    fn argument_word(&mut self, word: u32) -> Operand {
        let Some(on_stack) = word.checked_sub(abi::ARGUMENT_VGPRS) else { return self.initial(vgpr(word)) };
        let (slot, result) =
            (self.func.frame.add_fixed(4, 4, 4 * i64::from(on_stack)), self.temporary(File::Vector, 1));
        let facts = MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT, 4, 4).at(MemObject::Private(slot), 0);
        let access = self.func.accesses.push(MemAccess { address_space: space::PRIVATE, ..facts });
        self.access(SCRATCH_LOAD_DWORD_SADDR, &[result, Operand::Frame(slot), Imm(0), Imm(0)], access);
        result.as_read()
    }

    pub(super) fn leave(&mut self, values: &[Value]) {
        if self.is_kernel() {
            return self.emit(S_ENDPGM, &[Imm(0)]);
        }
        let in_lanes: Vec<_> =
            self.legal.signature.results.iter().map(|&part| Part { in_register: false, ..part }).collect();
        let mut words = Operands::new();
        for (&value, place) in values.iter().zip(abi::argument_places(&in_lanes)) {
            let own = self.all_words(&[value]);
            match place {
                Place::UpperHalf(shared) => {
                    let low_halves = Imm(0x0504_0100);
                    words[shared as usize] =
                        self.computed(V_PERM_B32_e64, &[own[0], words[shared as usize], low_halves]);
                }
                _ => words.extend(own),
            }
        }
        for (&word, number) in words.iter().zip(0..) {
            self.assign(Operand::def(vgpr(number)), word);
        }
        let read = (0..words.len() as u32).map(|number| Operand::implicit_read(vgpr(number)));
        self.emit(
            S_SETPC_B64_return,
            &[Operand::read(abi::RETURN_ADDRESS)].into_iter().chain(read).collect::<Operands>(),
        );
    }
}
