//! Makes the legal IR from LLVM IR, in one pass over the blocks.
//!
//! Each value of the input becomes a list of legal values, its *parts*: see [`types`]. The result still holds `i64`
//! and every operation, whatever the target has; [`expand`](super::expand) deals with that.

mod alias;
mod asm;
mod atomic_calls;
mod atomics;
mod calls;
mod constants;
mod copies;
mod fixed_point;
mod float;
mod hooks;
mod intrinsics;
mod memory;
mod passing;
mod scalar;
mod switch;
mod types;
mod vector_intrinsics;
mod vector_ops;
mod vectors;
mod whole;
mod wide_lanes;

use std::cell::RefCell;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Builder, Values};
use super::{Effects, Extension, Function, LirPassCx, Op, Type, Value, names};
use crate::diagnostics::{Diagnostic, Span};
use crate::graph::{Block, side_table};
use crate::ir::{self, Inst};
use crate::mir::{Attributes, Symbol, SymbolKind};

type Lowered<T = Values> = Result<T, Diagnostic>;

pub(crate) fn legalize(source: &ir::Function, module: &ir::Module, cx: &mut LirPassCx<'_>) -> Lowered<Function> {
    let global = &module[source.id];
    let header = global.function().expect("a body belongs to a function");
    let mut func = Function::default();
    func.name = global.name.clone();
    func.span = source.span;
    func.attributes = Attributes::of(&header.attributes);
    func.reserve(2 * source.insts.len() + (2 * source.insts.len()).min(20_000) + 16);
    func.blocks.reserve(2 * source.blocks.len());
    let mut legalizer = Legalizer {
        b: Builder::new(&mut func, cx.subtarget),
        source,
        pool: &source.pool,
        module,
        signature: &header.signature,
        attributes: &header.attributes,
        relocation_model: module.relocation_model(),
        has_left: false,
        warnings: Vec::new(),
        scalarized: Vec::new(),
        parts: Vec::with_capacity(source.insts.len()),
        of_inst: side_table(source.insts.len()),
        of_param: Vec::new(),
        origins: Vec::new(),
        symbols: FxHashMap::default(),
        whole_types: RefCell::default(),
        intrinsics: FxHashMap::default(),
        alias: alias::AliasInfo::default(),
        used_signed: scalar::used_signed(source),
        result_address: None,
    };
    legalizer.function()?;
    cx.log.diagnostics.append(&mut legalizer.warnings);
    let scalarized = legalizer.scalarized;
    func.reorder();
    func.sweep();
    if cx.log.wants_remarks() && !scalarized.is_empty() {
        let nodes = func.order.iter().flat_map(|&block| func.nodes_of(block));
        let live: FxHashSet<Span> = nodes.map(|node| func[node].span).collect();
        for (span, ty) in scalarized.into_iter().filter(|(span, _)| live.contains(span)) {
            cx.log.remark(|| super::vector::explain_scalarized(span, source.pool.show(ty)));
        }
    }
    Ok(func)
}

struct Legalizer<'a> {
    b: Builder<'a>,
    source: &'a ir::Function,
    pool: &'a ir::Pool,
    module: &'a ir::Module,
    signature: &'a ir::Signature,
    attributes: &'a ir::FunctionAttributes,
    relocation_model: ir::RelocationModel,
    /// Whether a `musttail` call has already done what the next `ret` would do before leaving.
    has_left: bool,
    warnings: Vec<Diagnostic>,
    /// The vector operations that were done lane by lane, though the target has vectors.
    scalarized: Vec<(Span, ir::Type)>,
    /// The parts of every instruction and parameter, end to end.
    parts: Vec<Value>,
    of_inst: SecondaryMap<Inst, (u32, u32)>,
    of_param: Vec<Values>,
    /// For each block, the block of the input that it is a piece of. Each of those keeps its id for its first piece.
    origins: Vec<Block>,
    symbols: FxHashMap<ir::GlobalId, Symbol>,
    /// The answers of [`Legalizer::whole_type`], which each operation on vectors asks for several times.
    whole_types: RefCell<FxHashMap<ir::Type, Option<Type>>>,
    /// The target's intrinsics that it has accepted so far.
    intrinsics: FxHashMap<ir::GlobalId, Effects>,
    alias: alias::AliasInfo,
    /// The narrow integers that are best kept sign-extended.
    used_signed: EntitySet<Inst>,
    /// Where to store a result that is too big for registers.
    result_address: Option<Value>,
}

impl<'a> Legalizer<'a> {
    fn function(&mut self) -> Lowered<()> {
        let source = self.source;
        self.declare_blocks();
        self.b.span = source.span;
        self.parameters()?;
        self.call_hooks(hooks::ON_ENTRY)?;
        let cfg = source.cfg();
        for &block in cfg.reverse_postorder() {
            self.b.block = block;
            self.b.func[block].body.reserve(source[block].insts.len() + 2);
            for &inst in &source[block].insts {
                self.b.span = source[inst].span;
                let mut parts = self.instruction(inst, block)?;
                if self.has_members(source[inst].ty) && !self.may_stay_in_lanes(source[inst].ty) {
                    parts = self.gathered(parts, source[inst].ty);
                }
                self.of_inst[inst] = (self.parts.len() as u32, (self.parts.len() + parts.len()) as u32);
                self.parts.extend_from_slice(&parts);
            }
            self.origins.resize(self.b.func.blocks.len(), block);
        }
        let mut position = vec![0; source.blocks.len()];
        for &start in cfg.reverse_postorder() {
            for phi in source.phis(start) {
                self.fill_phi(phi, start, &mut position)?;
            }
        }
        self.number_alias_types();
        self.b.diagnostic.take().map_or(Ok(()), Err)
    }

    fn declare_blocks(&mut self) {
        for (block, data) in self.source.blocks.iter() {
            let start = self.b.func.new_block();
            let name = self.source.name(data.name);
            if !name.bytes().all(|byte| byte.is_ascii_digit()) {
                self.b.func[start].name = Some(self.b.func.symbols.intern_text(name));
            }
            self.b.func[start].address = data.address.map(|address| self.block_symbol(address));
            self.origins.push(block);
        }
    }

    fn block_symbol(&mut self, address: ir::BlockAddress) -> Symbol {
        let block = &self.module.block_addresses[address];
        let [function, label] =
            [&self.module[block.function].name, &block.label].map(|name| match name.parse::<u32>() {
                Ok(_) => (&**name).into(),
                Err(_) => names::quoted_if_needed((&**name).into()),
            });
        let symbol = self.b.func.symbols.intern(SymbolKind::BlockAddress, &format!("@{function}, %ir-block.{label}"));
        self.b.func.symbols[symbol].label = Some(names::block_label(address).into());
        symbol
    }

    fn unsupported<T>(&self, what: impl std::fmt::Display) -> Lowered<T> {
        Err(Diagnostic::unsupported(self.b.span, what))
    }

    /// The parts of an operand. Each vector in it is whole if it can be.
    fn value(&mut self, value: ir::Value) -> Lowered {
        let parts = self.in_either_form(value)?;
        Ok(match value {
            ir::Value::Inst(inst) if self.has_members(self.source[inst].ty) => {
                self.gathered(parts, self.source[inst].ty)
            }
            _ => parts,
        })
    }

    /// The same, but a vector may be given by its lanes.
    fn in_either_form(&mut self, value: ir::Value) -> Lowered {
        match value {
            ir::Value::Inst(inst) => Ok(Values::from_slice(self.parts_of(inst))),
            ir::Value::Param(index) => Ok(Values::from_slice(&self.of_param[index as usize])),
            ir::Value::Const(constant) => self.constant(constant),
        }
    }

    fn parts_of(&self, inst: Inst) -> &[Value] {
        let (start, end) = self.of_inst[inst];
        &self.parts[start as usize..end as usize]
    }

    /// An operand that has one part.
    fn single(&mut self, value: ir::Value) -> Lowered<Value> {
        if let ir::Value::Inst(inst) = value
            && let &[only] = self.parts_of(inst)
            && (self.b.ty(only).is_vector() || !self.has_members(self.source[inst].ty))
        {
            return Ok(only);
        }
        match self.value(value)?[..] {
            [only] => Ok(only),
            _ => self.unsupported("an operand that is too wide for its use"),
        }
    }

    fn instruction(&mut self, inst: Inst, block: Block) -> Lowered {
        let data = &self.source[inst];
        let args = &data.args[..];
        self.check_type(data.ty)?;
        if (self.b.func.has_vectors || self.pool.lanes(data.ty).is_some())
            && let Some(parts) = self.vector_instruction(data)?
        {
            return Ok(parts);
        }
        match &data.op {
            ir::Op::Cast(ir::CastOp::Bitcast) => {
                self.trace_pointer(inst, args[0], Some(0));
                let parts = self.in_either_form(args[0])?;
                Ok(self.reinterpret(parts, self.source.type_of(args[0]), data.ty))
            }
            ir::Op::Select if self.pool.lanes(self.source.type_of(args[0])).is_none() => self.select(data),
            ir::Op::Binary(_) | ir::Op::FNeg | ir::Op::Cast(_) | ir::Op::ICmp(_) | ir::Op::FCmp(_) | ir::Op::Select => {
                self.arithmetic(data)
            }
            ir::Op::Freeze => {
                let parts = self.value(args[0])?;
                let freeze =
                    |b: &mut Builder<'_>, part| if b.func.op(part) == Op::Undef { b.int(b.ty(part), 0) } else { part };
                Ok(parts.into_iter().map(|part| freeze(&mut self.b, part)).collect())
            }
            ir::Op::Phi(_) => {
                self.trace_phi(inst);
                Ok(self.part_types(data.ty).into_iter().map(|ty| self.b.phi(ty)).collect())
            }
            &ir::Op::Alloca { ty, align } => self.alloca(inst, ty, align, block == self.b.func.entry()),
            ir::Op::Load(access) => self.load_instruction(inst, access),
            ir::Op::Store(access) => self.store_instruction(args[0], args[1], access).map(|()| Values::new()),
            &ir::Op::GetElementPtr(element) => self.element_address(inst, element),
            ir::Op::AtomicRmw(op, access) => self.read_modify_write(data, *op, access),
            ir::Op::CmpXchg(access, on_failure) => self.compare_exchange(data, access, *on_failure),
            &ir::Op::Fence(ordering, scope) => {
                self.fence(ordering, scope);
                Ok(Values::new())
            }
            ir::Op::ExtractValue(path) | ir::Op::InsertValue(path) => self.member_access(args, path),
            ir::Op::ExtractElement | ir::Op::InsertElement => self.lane_access(args),
            ir::Op::ShuffleVector(mask) => self.shuffle(args, mask),
            ir::Op::Call(call) => self.call(inst, call),
            ir::Op::VaArg => self.next_variadic(args[0], data.ty),
            _ => self.terminator(data).map(|()| Values::new()),
        }
    }

    fn terminator(&mut self, data: &ir::InstData) -> Lowered<()> {
        match &data.op {
            ir::Op::Ret => self.ret(data.args.first().copied())?,
            &ir::Op::Br(to) => self.b.jump(to),
            ir::Op::CondBr { targets, weights } => {
                let condition = self.single(data.args[0])?;
                let probability = weights.map(|[yes, no]| (yes as f32 + 0.5) / (yes as f32 + no as f32 + 1.0));
                self.b.branch(condition, *targets, probability);
            }
            ir::Op::Switch(switch) => self.switch(data.args[0], switch)?,
            ir::Op::IndirectBr(targets) => {
                let address = self.single(data.args[0])?;
                self.b.emit(Op::JumpIndirect, Type::Void, &[address]);
                let mut seen = EntitySet::new();
                for to in targets.iter().copied().filter(|&to| seen.insert(to)) {
                    self.b.func.add_edge(self.b.block, to, None);
                }
            }
            ir::Op::Unreachable => drop(self.b.emit(Op::Unreachable, Type::Void, &[])),
            _ => return self.unsupported("exception handling"),
        }
        Ok(())
    }

    /// `position` is scratch space, with a place for each block of the input.
    fn fill_phi(&mut self, phi: Inst, block: Block, position: &mut [u32]) -> Lowered<()> {
        let data = &self.source[phi];
        let ir::Op::Phi(from) = &data.op else { return Ok(()) };
        for (from, index) in from.iter().zip(0..) {
            position[from.index()] = index;
        }
        self.b.span = data.span;
        let count = self.parts_of(phi).len();
        let mut incoming = smallvec::SmallVec::<[Value; 8]>::new();
        for index in 0..self.b.func[block].predecessors.len() {
            let from = self.b.func[block].predecessors[index];
            let value = data.args[position[self.origins[from.index()].index()] as usize];
            // A constant expression needs instructions, which go before the terminator.
            let terminator = self.b.func[from].body.pop();
            self.b.block = from;
            let mut parts = self.value(value)?;
            if let (ir::Value::Const(_), Some(bits @ 2..32)) = (value, self.pool.int_bits(data.ty))
                && self.used_signed.contains(phi)
            {
                parts[0] = self.b.extend_low(parts[0], bits, Extension::Sign);
            }
            if self.b.func.has_vectors {
                for (index, part) in parts.iter_mut().enumerate() {
                    *part = self.fitted(*part, self.b.ty(self.parts_of(phi)[index]));
                }
            }
            if self.b.block != from {
                return self.unsupported("a constant expression that divides wide integers");
            }
            self.b.func[from].body.extend(terminator);
            incoming.extend_from_slice(&parts);
        }
        for part in 0..count {
            let args: Values = incoming.iter().skip(part).step_by(count).copied().collect();
            self.b.func.set_args(self.parts_of(phi)[part], &args);
        }
        Ok(())
    }
}
