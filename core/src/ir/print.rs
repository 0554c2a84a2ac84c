//! Prints one function as IR, with the attributes and flags that the model keeps.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use super::show::{self, quoted};
use super::{
    Access, Block, Call, Callee, CallingConvention, Flags, Function, Inst, InstData, Linkage, Module, Name, Op, Param,
    ParamFlags, SyncScope, Type, Value, sign_extend,
};
use crate::diagnostics::Span;
use crate::listing::Listing;
use crate::report::StageBlock;

pub(crate) fn print(func: &Function, module: &Module) -> Listing {
    let mut printer = Printer { func, module, names: Names::of(func), out: Listing::default() };
    printer.header();
    for block in func.blocks.keys() {
        printer.block(block);
    }
    printer.out.line("}");
    printer.out
}

/// A name for everything, without the sigil. Those of the input are kept, so that stages can be compared.
#[derive(Default)]
struct Names {
    params: Vec<String>,
    blocks: Vec<String>,
    insts: SecondaryMap<Inst, String>,
}

impl Names {
    fn of(func: &Function) -> Names {
        let mut names = Names::default();
        let mut taken = FxHashSet::default();
        let mut last_number = None;
        let mut unique = |name: Name, id: usize| {
            let name = func.name(name);
            // LLVM wants numbers to rise, and no other name to start with a digit.
            let number = name.parse::<u32>().ok();
            if number > last_number {
                last_number = number;
                return name.to_owned();
            }
            let prefix = if name.starts_with(|first: char| !first.is_ascii_digit()) { "" } else { "t" };
            let mut text = if name.is_empty() { format!("t.{id}") } else { format!("{prefix}{name}") };
            while !taken.insert(text.clone()) {
                text = format!("{text}.{id}");
            }
            show::name("", &text).to_string()
        };
        names.params = func.params.iter().enumerate().map(|(index, &(_, name))| unique(name, index)).collect();
        for (block, data) in &func.blocks {
            names.blocks.push(unique(data.name, block.index()));
            for &inst in data.insts.iter().filter(|&&inst| func[inst].ty != Type::VOID) {
                names.insts[inst] = unique(func[inst].name, inst.index());
            }
        }
        names
    }
}

struct Printer<'a> {
    func: &'a Function,
    module: &'a Module,
    names: Names,
    out: Listing,
}

impl Printer<'_> {
    fn header(&mut self) {
        let global = &self.module[self.func.id];
        let Some(signature) = global.function().map(|header| &header.signature) else { return };
        self.out.push("define");
        if global.linkage != Linkage::External {
            self.word(global.linkage.name());
        }
        self.result(signature.convention, &signature.result);
        write!(self.out, " {}(", show::name("@", &global.name));
        for (index, param) in signature.params.iter().enumerate() {
            self.argument(index, param, Value::Param(index as u32));
        }
        if signature.variadic_from.is_some() {
            self.out.push(if signature.params.is_empty() { "..." } else { ", ..." });
        }
        self.out.push(") {");
        self.out.end_line(self.func.span);
    }

    fn block(&mut self, block: Block) {
        if block != Block::ENTRY {
            self.out.end_line(Span::NONE);
        }
        let (name, line) = (self.names.blocks[block.index()].clone(), self.out.current_line());
        write!(self.out, "{name}:");
        self.out.end_line(self.func[block].span);
        for &inst in &self.func[block].insts {
            self.out.push(" ");
            if self.func[inst].ty != Type::VOID {
                write!(self.out, " %{} =", self.names.insts[inst]);
            }
            self.instruction(&self.func[inst]);
            self.out.end_line(self.func[inst].span);
        }
        let successors = self.func.successors(block).iter().map(|target| target.as_u32()).collect();
        self.out.blocks.push(StageBlock::new(name, line, self.out.current_line() - 1, successors));
    }

    fn instruction(&mut self, inst: &InstData) {
        let tail = inst.flags & (Flags::TAIL | Flags::MUSTTAIL | Flags::NOTAIL);
        self.flags(tail.iter_names());
        self.word(inst.op.name());
        self.flags((inst.flags - tail).iter_names());
        self.prefix(inst);
        match &inst.op {
            Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => {
                self.typed(inst.args[0]);
                self.out.push(",");
                self.value(inst.args[1]);
            }
            Op::Phi(sources) => self.phi(inst, sources),
            Op::Call(call) | Op::Invoke(call, _) => self.call(call, &inst.args),
            Op::Alloca { .. } if self.func.as_unsigned(inst.args[0]) == Some(1) => {}
            op => {
                for (index, &arg) in inst.args.iter().enumerate() {
                    if index > 0 || matches!(op, Op::Alloca { .. } | Op::Load(_) | Op::GetElementPtr(_)) {
                        self.out.push(",");
                    }
                    self.typed(arg);
                }
            }
        }
        self.suffix(inst);
    }

    /// What stands between the flags and the operands.
    fn prefix(&mut self, inst: &InstData) {
        if let Op::Load(access) | Op::Store(access) = &inst.op
            && access.ordering.is_some()
        {
            self.word("atomic");
        }
        if inst.op.access().is_some_and(|access| access.volatile) {
            self.word("volatile");
        }
        match inst.op {
            Op::ICmp(predicate) => self.word(predicate.name()),
            Op::FCmp(predicate) => self.word(predicate.name()),
            Op::AtomicRmw(op, _) => self.word(op.name()),
            Op::Alloca { ty, .. } | Op::GetElementPtr(ty) => self.ty(ty),
            Op::Load(_) | Op::Phi(_) | Op::LandingPad => self.ty(inst.ty),
            Op::Ret if inst.args.is_empty() => self.word("void"),
            _ => {}
        }
    }

    /// What follows the operands.
    fn suffix(&mut self, inst: &InstData) {
        let pool = &self.func.pool;
        match &inst.op {
            Op::Cast(_) => write!(self.out, " to {}", pool.show(inst.ty)),
            Op::VaArg => write!(self.out, ", {}", pool.show(inst.ty)),
            Op::Alloca { align, .. } => {
                write!(self.out, ", align {align}");
                if let Some(space @ 1..) = pool.address_space(inst.ty) {
                    write!(self.out, ", addrspace({space})");
                }
            }
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) => self.access(access, None),
            Op::CmpXchg(access, on_failure) => self.access(access, Some(on_failure.name())),
            Op::Fence(ordering, scope) => {
                self.scope(*scope);
                self.word(ordering.name());
            }
            Op::ExtractValue(path) | Op::InsertValue(path) => {
                for index in path {
                    write!(self.out, ", {index}");
                }
            }
            Op::ShuffleVector(mask) => {
                let lane = |lane: &Option<u32>| lane.map_or("i32 poison".to_owned(), |lane| format!("i32 {lane}"));
                write!(self.out, ", <{} x i32> <{}>", mask.len(), mask.iter().map(lane).collect::<Vec<_>>().join(", "));
            }
            Op::LandingPad => self.word("cleanup"),
            Op::Br(target) => self.target("", *target),
            Op::CondBr { targets, .. } => {
                for &target in targets {
                    self.target(",", target);
                }
            }
            Op::Invoke(_, [normal, unwind]) => {
                self.target(" to", *normal);
                self.target(" unwind", *unwind);
            }
            Op::IndirectBr(targets) => {
                self.out.push(", [");
                for (index, &target) in targets.iter().enumerate() {
                    self.target(comma(index), target);
                }
                self.word("]");
            }
            Op::Switch(switch) => {
                let ty = self.func.type_of(inst.args[0]);
                self.target(",", switch.targets[0]);
                self.word("[");
                for (&case, &target) in switch.cases.iter().zip(&switch.targets[1..]) {
                    self.out.end_line(inst.span);
                    write!(self.out, "    {} {}", pool.show(ty), sign_extend(case, pool.bits(ty) as u32));
                    self.target(",", target);
                }
                self.out.end_line(inst.span);
                self.out.push("  ]");
            }
            _ => {}
        }
    }

    fn phi(&mut self, phi: &InstData, sources: &[Block]) {
        for (index, (&value, source)) in phi.args.iter().zip(sources).enumerate() {
            write!(self.out, "{} [", comma(index));
            self.value(value);
            write!(self.out, ", %{} ]", self.names.blocks[source.index()]);
        }
    }

    fn call(&mut self, call: &Call, args: &[Value]) {
        let signature = &call.signature;
        self.result(signature.convention, &signature.result);
        if let Some(fixed) = signature.variadic_from {
            self.out.push(" (");
            for param in &signature.params[..fixed as usize] {
                write!(self.out, "{}, ", self.func.pool.show(param.ty));
            }
            self.out.push("...)");
        }
        match &call.callee {
            Callee::Direct(id) | Callee::Intrinsic(_, id) => {
                write!(self.out, " {}", show::name("@", &self.module[*id].name))
            }
            Callee::Indirect => self.value(args[args.len() - 1]),
            Callee::Asm(asm) => {
                self.word(if asm.side_effects { "asm sideeffect" } else { "asm" });
                write!(self.out, " {}, {}", quoted(asm.template.as_bytes()), quoted(asm.constraints.as_bytes()));
            }
        }
        self.out.push("(");
        for (index, (param, &arg)) in signature.params.iter().zip(args).enumerate() {
            self.argument(index, param, arg);
        }
        self.out.push(")");
    }

    fn result(&mut self, convention: CallingConvention, result: &Param) {
        if convention != CallingConvention::C {
            self.word(convention.name());
        }
        self.flags(result.flags.iter_names());
        self.ty(result.ty);
    }

    fn argument(&mut self, index: usize, param: &Param, value: Value) {
        write!(self.out, "{}{}", if index == 0 { "" } else { ", " }, self.func.pool.show(param.ty));
        let typed = param.flags & ParamFlags::WITH_POINTEE;
        self.flags((param.flags - typed).iter_names());
        if let Some(pointee) = param.pointee {
            if typed.is_empty() {
                self.word("elementtype")
            } else {
                self.flags(typed.iter_names())
            }
            write!(self.out, "({})", self.func.pool.show(pointee));
        }
        if let Some(align) = param.align {
            write!(self.out, " align {align}");
        }
        self.value(value);
    }

    fn access(&mut self, access: &Access, on_failure: Option<&str>) {
        self.scope(access.scope);
        for word in access.ordering.map(|ordering| ordering.name()).into_iter().chain(on_failure) {
            self.word(word);
        }
        write!(self.out, ", align {}", access.align);
    }

    fn scope(&mut self, scope: SyncScope) {
        if scope != SyncScope::System {
            write!(self.out, " syncscope(\"{}\")", scope.name());
        }
    }

    fn flags<F>(&mut self, flags: impl Iterator<Item = (&'static str, F)>) {
        for (name, _) in flags {
            self.word(&name.to_ascii_lowercase());
        }
    }

    fn target(&mut self, before: &str, block: Block) {
        write!(self.out, "{before} label %{}", self.names.blocks[block.index()]);
    }

    fn typed(&mut self, value: Value) {
        self.ty(self.func.type_of(value));
        self.value(value);
    }

    fn value(&mut self, value: Value) {
        match value {
            Value::Inst(inst) => write!(self.out, " %{}", self.names.insts[inst]),
            Value::Param(index) => write!(self.out, " %{}", self.names.params[index as usize]),
            Value::Const(constant) => write!(self.out, " {}", self.func.pool.show_const(constant, self.module)),
        }
    }

    fn ty(&mut self, ty: Type) {
        write!(self.out, " {}", self.func.pool.show(ty));
    }

    fn word(&mut self, word: &str) {
        write!(self.out, " {word}");
    }
}

fn comma(index: usize) -> &'static str {
    if index == 0 { "" } else { "," }
}
