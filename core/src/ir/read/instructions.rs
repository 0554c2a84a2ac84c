//! The grammar of instructions. It works out each result's type; the verifier checks the operands.

use smallvec::SmallVec;

use super::body::BodyReader;
use super::constants::cast_op;
use super::lexer::Kind;
use super::parser::{Parsed, Parser, syntax_error};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{
    Access, BinaryOp, ConstData, Flags, FloatPredicate, IntPredicate, Op, Ordering, RmwOp, Switch, SyncScope, Type,
    TypeData,
};

/// Every opcode but the binary operations and the casts.
#[rustfmt::skip]
const OPCODES: &[&str] = &[
    "store", "br", "call", "tail", "ret", "load", "getelementptr", "icmp", "fcmp", "phi", "select", "alloca", "switch",
    "unreachable", "fneg", "freeze", "musttail", "notail", "invoke", "resume", "landingpad", "indirectbr", "va_arg",
    "fence", "cmpxchg", "atomicrmw", "extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector",
];

impl Parser<'_, '_> {
    pub fn at_opcode(&self) -> bool {
        let word = self.word();
        OPCODES.contains(&word) || BinaryOp::from_name(word).is_some() || cast_op(word).is_some()
    }
}

impl BodyReader<'_, '_> {
    /// Leaves the operands in `args`. `None` for an instruction that only carries debug information.
    pub fn instruction(&mut self) -> Parsed<Option<(Op, Type, Flags)>> {
        let mut flags = self.parser.flags();
        let opcode = self.parser.expect_kind(Kind::Word, "an instruction")?;
        flags |= self.parser.flags();
        let start = opcode.span;
        let (op, ty) = match opcode.text {
            "load" => self.load()?,
            "store" => self.store()?,
            "getelementptr" => self.get_element_ptr()?,
            "br" => (self.branch()?, Type::VOID),
            "call" => match self.call(start)? {
                Some(call) => {
                    let ty = call.signature.result.ty;
                    (Op::Call(call), ty)
                }
                None => return Ok(None),
            },
            "icmp" => {
                let predicate = self.parser.expect_keyword(IntPredicate::from_name, "a comparison such as `slt`")?;
                (Op::ICmp(predicate), self.comparison()?)
            }
            "fcmp" => {
                let predicate = self.parser.expect_keyword(FloatPredicate::from_name, "a comparison such as `olt`")?;
                (Op::FCmp(predicate), self.comparison()?)
            }
            "phi" => self.phi()?,
            "select" => {
                self.typed_operand()?;
                self.next_typed_operand()?;
                (Op::Select, self.next_typed_operand()?)
            }
            "ret" => (self.ret()?, Type::VOID),
            "alloca" => self.alloca()?,
            word => {
                if let Some(op) = BinaryOp::from_name(word) {
                    (Op::Binary(op), self.operand_pair()?)
                } else if let Some(op) = cast_op(word) {
                    self.typed_operand()?;
                    self.parser.expect_word("to")?;
                    (Op::Cast(op), self.parser.sized_type()?)
                } else {
                    self.rarer_instruction(word, start)?
                }
            }
        };
        Ok(Some((op, ty, flags)))
    }

    fn rarer_instruction(&mut self, opcode: &str, start: Span) -> Parsed<(Op, Type)> {
        Ok(match opcode {
            "fneg" => (Op::FNeg, self.typed_operand()?),
            "freeze" => (Op::Freeze, self.typed_operand()?),
            "switch" => (self.switch(start)?, Type::VOID),
            "unreachable" => (Op::Unreachable, Type::VOID),
            "indirectbr" => (self.indirect_branch()?, Type::VOID),
            "invoke" => self.invoke(start)?,
            "landingpad" => self.landing_pad()?,
            "resume" => self.typed_operand().map(|_| (Op::Resume, Type::VOID))?,
            "va_arg" => {
                self.typed_operand()?;
                self.parser.expect(b',')?;
                (Op::VaArg, self.parser.sized_type()?)
            }
            "fence" => {
                let scope = self.sync_scope()?;
                (Op::Fence(self.ordering()?, scope), Type::VOID)
            }
            "cmpxchg" => self.compare_exchange()?,
            "atomicrmw" => self.atomic_rmw()?,
            "extractvalue" => {
                let aggregate = self.typed_operand()?;
                let (path, member) = self.member_path(aggregate)?;
                (Op::ExtractValue(path), member)
            }
            "insertvalue" => {
                let aggregate = self.typed_operand()?;
                self.next_typed_operand()?;
                (Op::InsertValue(self.member_path(aggregate)?.0), aggregate)
            }
            "extractelement" => {
                let vector = self.typed_operand()?;
                self.next_typed_operand()?;
                (Op::ExtractElement, self.parser.pool.scalar(vector))
            }
            "insertelement" => {
                let vector = self.typed_operand()?;
                self.next_typed_operand()?;
                self.next_typed_operand()?;
                (Op::InsertElement, vector)
            }
            "shufflevector" => self.shuffle(start)?,
            "callbr" => return Err(Diagnostic::unsupported(start, "`callbr`, which is `asm goto` in C")),
            "catchswitch" | "catchpad" | "catchret" | "cleanuppad" | "cleanupret" => {
                return Err(Diagnostic::unsupported(start, format!("`{opcode}`, which handles exceptions on Windows")));
            }
            _ => return Err(syntax_error(start, format!("`{}` is not an instruction", self.parser.excerpt(start)))),
        })
    }

    fn operand_pair(&mut self) -> Parsed<Type> {
        let ty = self.typed_operand()?;
        self.parser.expect(b',')?;
        self.operand(ty)?;
        Ok(ty)
    }

    fn comparison(&mut self) -> Parsed<Type> {
        let ty = self.operand_pair()?;
        Ok(self.parser.pool.with_lanes_of(Type::I1, ty))
    }

    fn phi(&mut self) -> Parsed<(Op, Type)> {
        let ty = self.parser.sized_type()?;
        let mut blocks = Vec::new();
        let mut more = self.parser.at(b'[');
        while more {
            self.parser.expect(b'[')?;
            self.operand(ty)?;
            self.parser.expect(b',')?;
            blocks.push(self.block_name()?);
            self.parser.expect(b']')?;
            more = self.more_operands();
        }
        Ok((Op::Phi(blocks), ty))
    }

    fn ret(&mut self) -> Parsed<Op> {
        let ty = self.parser.ty()?;
        if ty != Type::VOID {
            self.operand(ty)?;
        }
        Ok(Op::Ret)
    }

    fn branch(&mut self) -> Parsed<Op> {
        if self.parser.word() == "label" {
            return self.target().map(Op::Br);
        }
        self.typed_operand()?;
        self.parser.expect(b',')?;
        let if_true = self.target()?;
        self.parser.expect(b',')?;
        Ok(Op::CondBr { targets: [if_true, self.target()?], weights: None })
    }

    fn switch(&mut self, start: Span) -> Parsed<Op> {
        let ty = self.typed_operand()?;
        if self.parser.pool.int_bits(ty).is_some_and(|bits| bits > 128) {
            return Err(Diagnostic::unsupported(start, "a `switch` on more than 128 bits"));
        }
        self.parser.expect(b',')?;
        let mut switch = Switch { cases: Vec::new(), targets: vec![self.target()?], weights: Vec::new() };
        self.parser.expect(b'[')?;
        while !self.parser.eat(b']') {
            let case_start = self.parser.token.span;
            let case = self.parser.typed_constant()?;
            let pool = &self.parser.pool;
            let (Some(value), true) = (pool.as_unsigned(case), pool.const_type(case) == ty) else {
                return Err(
                    self.type_error(case_start, format!("a case must be an integer of type `{}`", pool.show(ty)))
                );
            };
            self.parser.expect(b',')?;
            switch.cases.push(value);
            switch.targets.push(self.target()?);
        }
        Ok(Op::Switch(Box::new(switch)))
    }

    fn indirect_branch(&mut self) -> Parsed<Op> {
        self.typed_operand()?;
        self.parser.expect(b',')?;
        self.parser.expect(b'[')?;
        let mut targets = Vec::new();
        while self.parser.list_goes_on(targets.is_empty(), b']')? {
            targets.push(self.target()?);
        }
        Ok(Op::IndirectBr(targets))
    }

    fn alloca(&mut self) -> Parsed<(Op, Type)> {
        let _ = self.parser.eat_word("inalloca") || self.parser.eat_word("swifterror");
        let ty = self.parser.object_type()?;
        let (mut align, mut space) = (self.parser.pool.align_of(ty), 0);
        while self.more_operands() {
            if self.parser.eat_word("align") {
                align = self.parser.alignment()?;
            } else if let Some(given) = self.parser.address_space()? {
                space = given;
            } else if self.args.is_empty() {
                self.typed_operand()?;
            } else {
                return Err(self.parser.expected("`align`"));
            }
        }
        if self.args.is_empty() {
            self.args.push(self.parser.pool.int(Type::I32, 1).into());
        }
        Ok((Op::Alloca { ty, align }, self.parser.pool.ptr_type(space)))
    }

    fn get_element_ptr(&mut self) -> Parsed<(Op, Type)> {
        let source = self.parser.sized_type()?;
        let mut ty = self.next_typed_operand()?;
        while self.more_operands() {
            let index = self.typed_operand()?;
            if self.parser.pool.address_space(ty).is_some() {
                ty = self.parser.pool.with_lanes_of(ty, index);
            }
        }
        Ok((Op::GetElementPtr(source), ty))
    }

    fn load(&mut self) -> Parsed<(Op, Type)> {
        let (atomic, volatile) = (self.parser.eat_word("atomic"), self.parser.eat_word("volatile"));
        let ty = self.parser.sized_type()?;
        self.next_typed_operand()?;
        let access = self.access(self.parser.pool.align_of(ty), atomic, volatile)?;
        Ok((Op::Load(self.aligned(access)?), ty))
    }

    fn store(&mut self) -> Parsed<(Op, Type)> {
        let (atomic, volatile) = (self.parser.eat_word("atomic"), self.parser.eat_word("volatile"));
        let ty = self.typed_operand()?;
        self.next_typed_operand()?;
        let access = self.access(self.parser.pool.align_of(ty), atomic, volatile)?;
        Ok((Op::Store(self.aligned(access)?), Type::VOID))
    }

    fn compare_exchange(&mut self) -> Parsed<(Op, Type)> {
        let volatile = self.parser.eat_word("volatile");
        self.typed_operand()?;
        let ty = self.next_typed_operand()?;
        self.next_typed_operand()?;
        let access = self.access(self.natural_align(ty), true, volatile)?;
        let on_failure = self.ordering()?;
        let pair = TypeData::Struct { fields: [ty, Type::I1].into(), packed: false, name: None };
        Ok((Op::CmpXchg(self.aligned(access)?, on_failure), self.parser.pool.intern_type(pair)))
    }

    fn atomic_rmw(&mut self) -> Parsed<(Op, Type)> {
        let volatile = self.parser.eat_word("volatile");
        let op = self.parser.expect_keyword(RmwOp::from_name, "an operation such as `add`")?;
        self.typed_operand()?;
        let ty = self.next_typed_operand()?;
        let access = self.access(self.natural_align(ty), true, volatile)?;
        Ok((Op::AtomicRmw(op, self.aligned(access)?), ty))
    }

    fn natural_align(&self, ty: Type) -> u32 {
        self.parser.pool.store_size(ty).min(1 << 16).next_power_of_two() as u32
    }

    fn access(&mut self, align: u32, atomic: bool, volatile: bool) -> Parsed<Access> {
        let mut access = Access { volatile, ..Access::plain(align) };
        if atomic {
            access.scope = self.sync_scope()?;
            access.ordering = Some(self.ordering()?);
        }
        Ok(access)
    }

    fn aligned(&mut self, mut access: Access) -> Parsed<Access> {
        if self.more_operands() {
            self.parser.expect_word("align")?;
            access.align = self.parser.alignment()?;
        }
        Ok(access)
    }

    fn sync_scope(&mut self) -> Parsed<SyncScope> {
        if !self.parser.eat_word("syncscope") {
            return Ok(SyncScope::System);
        }
        let name = self.parser.parenthesized(Parser::string)?;
        Ok(SyncScope::from_name(name.trim_end_matches("-one-as")).unwrap_or(SyncScope::System))
    }

    fn ordering(&mut self) -> Parsed<Ordering> {
        self.parser.expect_keyword(Ordering::from_name, "an ordering such as `seq_cst`")
    }

    /// The indices of `extractvalue` or `insertvalue`, and the type that they lead to.
    fn member_path(&mut self, aggregate: Type) -> Parsed<(SmallVec<[u32; 2]>, Type)> {
        let (start, mut path) = (self.parser.token.span, SmallVec::new());
        self.parser.expect(b',')?;
        while path.is_empty() || self.more_operands() {
            path.push(self.parser.number()?);
        }
        let pool = &self.parser.pool;
        let member = pool.member_at(aggregate, &path);
        Ok((path, member.ok_or_else(|| pool.bad_indices(aggregate, self.parser.since(start)))?.0))
    }

    fn shuffle(&mut self, start: Span) -> Parsed<(Op, Type)> {
        let vector = self.typed_operand()?;
        self.next_typed_operand()?;
        self.parser.expect(b',')?;
        let mask = self.parser.typed_constant()?;
        let pool = &mut *self.parser.pool;
        let mask_type = pool.const_type(mask);
        let length = pool.lanes(vector).and(pool.lanes(mask_type));
        let lane = |index: u32| {
            let lane = pool.const_member(mask, index.into())?;
            match pool[lane] {
                ConstData::Undef => Some(None),
                _ => u32::try_from(pool.as_unsigned(lane)?).ok().map(Some),
            }
        };
        let Some(lanes) = length.and_then(|length| (0..length).map(lane).collect()) else {
            return Err(self.type_error(start, "`shufflevector` takes two vectors and a vector of numbers".into()));
        };
        let pool = &mut *self.parser.pool;
        Ok((Op::ShuffleVector(lanes), pool.with_lanes_of(pool.scalar(vector), mask_type)))
    }
}
