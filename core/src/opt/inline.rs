//! Puts the body of a callee in the place of its call: where the callee is `alwaysinline`, and everywhere on a target
//! that has no calls. What to inline for speed is the optimizer's decision, and has been made.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::edit::{Builder, add_incoming, rename_phi_sources, reorder_blocks, tidy_blocks};
use super::lower_invoke;
use crate::diagnostics::Remark;
use crate::ir::{
    self, Access, Block, BlockData, Callee, Flags, Function, FunctionFlags, FunctionRef, GlobalId, Inst, InstData, Op,
    ParamFlags, Type, Value,
};
use crate::opt::IrPassCx;
use crate::pass::Log;

/// Calls in calls can double a function at each level. The functions of a module share this many instructions equally,
/// and no function gains more.
const MAX_ADDED_INSTRUCTIONS: usize = 500_000;
/// Beyond its share, a function may gain this many for each that is written in it or in a function that it takes in.
const MAX_GROWTH: usize = 100;
const MAX_DEPTH: usize = 200;
/// Of an argument that is passed `byval`, in bytes.
const MAX_COPY: u64 = 4096;

pub(crate) fn marked(func: &mut Function, source: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    run(func, &Callees { module: source.module, text: source.text, all: false }, cx.log);
}

pub(crate) fn all(func: &mut Function, source: FunctionRef<'_>, cx: &mut IrPassCx<'_>) {
    run(func, &Callees { module: source.module, text: source.text, all: true }, cx.log);
}

/// Where bodies come from, and whether all of them are wanted.
struct Callees<'a> {
    module: &'a ir::Module,
    text: &'a str,
    all: bool,
}

fn run(func: &mut Function, callees: &Callees<'_>, log: &mut Log) {
    if !func.instructions().any(|inst| wanted_callee(&func[inst], callees).is_some()) {
        return;
    }
    log.read_other_bodies = true;
    let mut inliner = Inliner {
        callees,
        log,
        bodies: FxHashMap::default(),
        added: 0,
        budget: MAX_ADDED_INSTRUCTIONS / callees.module.globals.len() + MAX_GROWTH * func.insts.len(),
        frames: vec![(func.id, None)],
        pending: func.blocks.keys().rev().map(|block| (block, 0)).collect(),
        next: SecondaryMap::new(),
        last_part: SecondaryMap::new(),
        slots: Vec::new(),
    };
    for (block, next) in func.blocks.keys().zip(func.blocks.keys().skip(1)) {
        inliner.next[block] = Some(next);
    }
    while let Some((block, frame)) = inliner.pending.pop() {
        inliner.inline_calls(func, block, frame);
    }
    func[Block::ENTRY].insts.splice(0..0, inliner.slots);
    rename_phi_sources(func, &inliner.last_part);
    reorder_blocks(func, &std::iter::successors(Some(Block::ENTRY), |&block| inliner.next[block]).collect::<Vec<_>>());
    tidy_blocks(func);
}

fn wanted_callee(inst: &InstData, callees: &Callees<'_>) -> Option<GlobalId> {
    let Op::Call(call) = &inst.op else { return None };
    let Callee::Direct(id) = call.callee else { return None };
    let is_wanted = callees.all
        || (call.attributes.contains(FunctionFlags::ALWAYSINLINE) && !callees.module[id].linkage.is_replaceable());
    if is_wanted && callees.module[id].function()?.body.is_some() { Some(id) } else { None }
}

/// Why a call stays.
type Blocker = &'static str;

struct Inliner<'a> {
    callees: &'a Callees<'a>,
    log: &'a mut Log,
    /// Their types and constants are in the caller's pool.
    bodies: FxHashMap<GlobalId, Result<Function, Blocker>>,
    added: usize,
    budget: usize,
    /// The function of each inlined body, and the index of the body that called it.
    frames: Vec<(GlobalId, Option<usize>)>,
    /// Blocks to search for calls, with the index of their frame.
    pending: Vec<(Block, usize)>,
    /// The order of the blocks.
    next: SecondaryMap<Block, Option<Block>>,
    /// Where the terminator went, for each block that was cut at calls.
    last_part: SecondaryMap<Block, Option<Block>>,
    /// New `alloca`s for the entry.
    slots: Vec<Inst>,
}

impl Inliner<'_> {
    fn inline_calls(&mut self, func: &mut Function, block: Block, frame: usize) {
        let mut part = block;
        for inst in std::mem::take(&mut func[block].insts) {
            let Some(callee) = wanted_callee(&func[inst], self.callees) else {
                func[part].insts.push(inst);
                continue;
            };
            let (name, span) = (&self.callees.module[callee].name, func[inst].span);
            match self.take_body(func, inst, callee, frame) {
                Ok(body) => {
                    self.frames.push((callee, Some(frame)));
                    part = self.splice(func, part, inst, &body);
                    self.bodies.insert(callee, Ok(body));
                    self.log.remark(|| Remark::done(span, format!("inlined `@{name}`")).routine());
                }
                Err(blocker) => {
                    func[part].insts.push(inst);
                    self.log.remark(|| Remark::missed(span, format!("`@{name}` was not inlined: {blocker}")));
                }
            }
        }
        self.last_part[block] = Some(part);
    }

    fn take_body(
        &mut self,
        func: &mut Function,
        call: Inst,
        callee: GlobalId,
        frame: usize,
    ) -> Result<Function, Blocker> {
        let callers = std::iter::successors(Some(frame), |&frame| self.frames[frame].1);
        if callers.enumerate().any(|(depth, frame)| self.frames[frame].0 == callee || depth >= MAX_DEPTH) {
            return Err("it calls itself, or its calls nest too deeply");
        }
        self.check_signature(func, call, callee)?;
        let body = self.bodies.remove(&callee).unwrap_or_else(|| self.read(func, callee));
        let body = body.and_then(|body| {
            if self.added + body.insts.len() > self.budget.min(MAX_ADDED_INSTRUCTIONS) {
                return Err("the caller would grow too large");
            }
            self.added += body.insts.len();
            Ok(body)
        });
        body.inspect_err(|&blocker| drop(self.bodies.insert(callee, Err(blocker))))
    }

    fn check_signature(&self, func: &Function, call: Inst, callee: GlobalId) -> Result<(), Blocker> {
        let (Op::Call(call), Some(header)) = (&func[call].op, self.callees.module[callee].function()) else {
            return Ok(());
        };
        let (given, declared) = (&call.signature, &header.signature);
        let types_agree = given.result.ty == declared.result.ty
            && given.params.iter().map(|param| param.ty).eq(declared.params.iter().map(|param| param.ty));
        if declared.variadic_from.is_some() {
            Err("it takes a variable number of arguments")
        } else if !types_agree {
            Err("the call does not fit its signature")
        } else if given.params.iter().filter_map(copied_type).any(|ty| func.pool.size_of(ty) > MAX_COPY) {
            Err("it takes a large argument by value")
        } else {
            Ok(())
        }
    }

    fn read(&mut self, func: &mut Function, callee: GlobalId) -> Result<Function, Blocker> {
        let body = ir::read_with_pool(self.callees.module, self.callees.text, callee, &mut func.pool);
        let mut body = body.map_err(|_| "it has an error")?;
        lower_invoke::lower(&mut body, self.log);
        self.budget += MAX_GROWTH * body.insts.len();
        for (block, data) in &body.blocks {
            let is_bound_to_its_frame = |&inst: &Inst| match &body[inst].op {
                Op::Alloca { .. } => block != Block::ENTRY || !matches!(body[inst].args[0], Value::Const(_)),
                Op::Call(call) => call.attributes.contains(FunctionFlags::RETURNS_TWICE),
                _ => false,
            };
            if data.address.is_some() || data.insts.iter().any(is_bound_to_its_frame) {
                return Err("it needs its own frame or labels");
            }
            // Where every function is inlined, no call is left that could grow the stack.
            if !self.callees.all && data.insts.iter().any(|&inst| body[inst].flags.contains(Flags::MUSTTAIL)) {
                return Err("its `musttail` call would no longer be a tail call");
            }
        }
        Ok(body)
    }

    /// Ends `before` with a jump into a copy of `body`, and gives the block where the caller goes on.
    /// There, `call` becomes the phi of the returned values.
    fn splice(&mut self, func: &mut Function, before: Block, call: Inst, body: &Function) -> Block {
        let args = self.arguments(func, before, call);
        let (first_block, first_inst, span) = (func.blocks.len(), func.insts.len(), func[call].span);
        let moved = |block: Block| Block::new(first_block + block.index());
        let after = Block::new(first_block + body.blocks.len());
        for original in body.insts.values() {
            let mut copy = InstData { name: func.add_name(body.name(original.name)), ..original.clone() };
            copy.flags -= Flags::TAIL | Flags::MUSTTAIL;
            for block in copy.op.blocks_mut().iter_mut() {
                *block = moved(*block);
            }
            for arg in &mut copy.args {
                match *arg {
                    Value::Inst(inst) => *arg = Value::Inst(Inst::new(first_inst + inst.index())),
                    Value::Param(index) => *arg = args[index as usize],
                    Value::Const(_) => {}
                }
            }
            func.insts.push(copy);
        }
        let (ty, name) = (func[call].ty, func[call].name);
        func[call] = InstData { name, ..InstData::new(Op::Phi(Vec::new()), &[], ty, span) };
        for original in body.blocks.values() {
            let copies = original.insts.iter().map(|inst| Inst::new(first_inst + inst.index()));
            let (slots, insts): (Vec<_>, _) = copies.partition(|&inst| matches!(func[inst].op, Op::Alloca { .. }));
            self.slots.extend(slots);
            let name = func.add_name(body.name(original.name));
            let block = func.blocks.push(BlockData { name, span: original.span, insts, address: None });
            let last = func.terminator(block);
            if func[last].op == Op::Ret {
                func[last].op = Op::Br(after);
                if let Some(result) = func[last].args.pop() {
                    add_incoming(&mut func[call], block, result);
                }
            }
            self.next[block] = Some(Block::new(block.index() + 1));
            self.pending.push((block, self.frames.len() - 1));
        }
        func.blocks.push(BlockData {
            span,
            insts: if ty == Type::VOID { Vec::new() } else { vec![call] },
            ..BlockData::default()
        });
        self.next[after] = self.next[before].replace(moved(Block::ENTRY));
        let jump = func.insts.push(InstData::new(Op::Br(moved(Block::ENTRY)), &[], Type::VOID, span));
        func[before].insts.push(jump);
        after
    }

    /// What the callee sees of the arguments. One that is passed `byval` is copied at the end of `before`.
    fn arguments(&mut self, func: &mut Function, before: Block, call: Inst) -> Vec<Value> {
        let InstData { op: Op::Call(call), args, span, .. } = func[call].clone() else { return Vec::new() };
        let mut insts = std::mem::take(&mut func[before].insts);
        let pass = |(param, arg): (&ir::Param, Value)| {
            let Some(ty) = copied_type(param) else { return arg };
            let (align, one) = (param.align.unwrap_or(func.pool.align_of(ty)), func.pool.int(Type::I32, 1));
            let slot =
                Builder { func, insts: &mut self.slots, span }.add(Op::Alloca { ty, align }, &[one.into()], param.ty);
            let mut builder = Builder { func, insts: &mut insts, span };
            let value = builder.add(Op::Load(Access::plain(align)), &[arg], ty);
            builder.add(Op::Store(Access::plain(align)), &[value, slot], Type::VOID);
            slot
        };
        let args = call.signature.params.iter().zip(args).map(pass).collect();
        func[before].insts = insts;
        args
    }
}

fn copied_type(param: &ir::Param) -> Option<Type> {
    if param.flags.contains(ParamFlags::BYVAL) { param.pointee } else { None }
}
