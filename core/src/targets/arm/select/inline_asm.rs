//! Inline assembly: gives its operands the registers that their constraints ask for, and checks its modifiers.

use smallvec::SmallVec;

use super::Selector;
use super::materialize::address;
use crate::codegen::inline_asm::{self, AsmBuilder};
use crate::diagnostics::Diagnostic;
use crate::lir::{AsmOperand, AsmRole, InlineAsm, Op, Type, Value};
use crate::mir::{self, Operand, PhysReg, Reg, RegClass};
use crate::targets::arm::instr::{InstrSet, WORD, imm, register_named};
use crate::targets::arm::isa::{ISA, class, op, reg, sub};
use crate::targets::arm::subtarget::Features;

/// What an operand has become, which decides the modifiers that fit it.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Immediate,
    Symbol,
    Memory,
    Gpr,
    Pair,
    Single,
    Double,
    Quad,
}

impl Kind {
    fn takes(self, modifier: &str) -> bool {
        match modifier {
            "" => true,
            "P" | "q" => self != Kind::Memory,
            "a" => matches!(self, Kind::Gpr | Kind::Immediate | Kind::Symbol),
            "c" => matches!(self, Kind::Immediate | Kind::Symbol),
            "n" | "B" | "L" => self == Kind::Immediate,
            "m" => self == Kind::Memory,
            "y" => self == Kind::Single,
            "e" | "f" => self == Kind::Quad,
            "M" => matches!(self, Kind::Gpr | Kind::Pair),
            "Q" | "R" | "H" => self == Kind::Pair,
            _ => false,
        }
    }
}

/// The codes among which a constraint leaves the choice: `rI` has two, and `^Uv` is one.
fn codes(operand: &AsmOperand) -> impl Iterator<Item = &str> {
    let mut rest = if operand.constraint.starts_with('{') { "" } else { &*operand.constraint };
    std::iter::from_fn(move || {
        let length = if rest.starts_with('^') { 3 } else { 1 };
        let code;
        (code, rest) = rest.split_at_checked(length)?;
        Some(code.trim_start_matches('^'))
    })
}

fn accepts_immediate(set: InstrSet, code: &str, value: i64) -> bool {
    let word = value as u32;
    match code {
        "i" | "n" | "g" | "X" => true,
        _ if i32::try_from(value).is_err() => false,
        "I" => set.is_modified_imm(word),
        "J" => (-4095..=4095).contains(&value),
        "K" => set.is_modified_imm(!word),
        "L" => set.is_modified_imm(word.wrapping_neg()),
        "M" => (0..=32).contains(&value) || word.is_power_of_two(),
        "j" => (0..=0xffff).contains(&value),
        _ => false,
    }
}

/// All of these are served by an address in one register.
fn accepts_memory(code: &str) -> bool {
    matches!(code, "m" | "o" | "Q" | "X" | "g" | "Um" | "Un" | "Uq" | "Us" | "Ut" | "Uv" | "Uy")
}

fn quad_class(code: &str) -> Option<RegClass> {
    [("w", class::QPR), ("t", class::QPR_VFP2), ("x", class::QPR_8)]
        .into_iter()
        .find_map(|(own, class)| (own == code).then_some(class))
}

impl Selector<'_> {
    pub fn inline_asm(&mut self, node: Value, asm: &InlineAsm) {
        if let Err(what) = self.try_inline_asm(node, asm) {
            self.cx.log.report(Diagnostic::unsupported(self.cx.origin, format!("inline assembly with {what}")));
        }
    }

    fn try_inline_asm(&mut self, node: Value, asm: &InlineAsm) -> Result<(), String> {
        let mut builder = AsmBuilder::new(&mut self.cx.func, &asm.text, asm.operands.len())?;
        let (mut inputs, mut results) = (self.legal.args(node), self.legal.results(node));
        let mut outputs: SmallVec<[(SmallVec<[Value; 2]>, Reg); 4]> = SmallVec::new();
        let mut kinds: SmallVec<[Kind; 8]> = SmallVec::new();
        for operand in &asm.operands {
            if let AsmRole::Output { early_clobber } = operand.role {
                let values: SmallVec<[Value; 2]> = results.by_ref().take(operand.parts.into()).collect();
                let holder = self.asm_register(operand, &values)?;
                builder.output(holder, early_clobber);
                kinds.push(self.kind_of(holder));
                outputs.push((values, holder));
                continue;
            }
            let values;
            (values, inputs) = inputs.split_at(operand.parts.into());
            kinds.push(match operand.role {
                AsmRole::Tied(output) => {
                    let (tied, holder) = (usize::from(output), builder.register_of(output.into()));
                    let holder = holder.ok_or("an input that is tied to no output")?;
                    if matches!(kinds[tied], Kind::Pair | Kind::Double) != self.is_64_bits(values)
                        || (kinds[tied] == Kind::Quad) != self.legal.ty(values[0]).is_vector()
                    {
                        return Err("tied operands of different sizes".to_owned());
                    }
                    let source = self.asm_source(values, kinds[tied]);
                    // The allocator joins the two, which needs them to be of one class.
                    let source = self.temporary(mir::op::COPY, self.class_of(holder), &[source]);
                    if let Some(fixed) = builder.tied(tied, source)? {
                        self.copy(Operand::def(fixed), source);
                    }
                    kinds[tied]
                }
                _ => self.asm_input(&mut builder, operand, values)?,
            });
        }
        if let Some((number, modifier)) = inline_asm::modifiers(&asm.text).find(|&(nth, name)| !kinds[nth].takes(name))
        {
            return Err(format!("the modifier `{modifier}` on operand {number}, which it does not fit"));
        }
        // The other names are `memory`, which always holds, and those of other machines, which clang adds by itself.
        for clobber in asm.clobbers.iter().filter_map(|name| register_named(name)) {
            if clobber != reg::SP && clobber != reg::PC {
                builder.clobber(clobber);
            }
        }
        self.insert(builder.finish(self.cx.origin));
        for (values, holder) in outputs {
            self.take_asm_output(&values, holder);
        }
        Ok(())
    }

    fn asm_input(&mut self, builder: &mut AsmBuilder, operand: &AsmOperand, values: &[Value]) -> Result<Kind, String> {
        if operand.role == AsmRole::Memory {
            if !codes(operand).any(accepts_memory) {
                return Err(format!("the constraint `{}` for an operand in memory", operand.constraint));
            }
            builder.memory(self.reg(values[0]));
            return Ok(Kind::Memory);
        }
        let constant = match *values {
            [low, high] => self.word(low).zip(self.legal.constant(high)).map(|(low, high)| high << 32 | i64::from(low)),
            _ if self.legal.ty(values[0]).is_vector() => None,
            _ => self.legal.constant(values[0]),
        };
        if let Some(value) = constant
            && codes(operand).any(|code| accepts_immediate(self.set, code, value))
        {
            builder.input(imm(value));
            return Ok(Kind::Immediate);
        } else if let Op::Symbol(symbol, offset) = self.legal.op(values[0])
            && codes(operand).any(|code| matches!(code, "i" | "s" | "X"))
        {
            builder.input(Operand::Address(address(symbol, offset)));
            return Ok(Kind::Symbol);
        }
        let holder = match (self.asm_register(operand, values), constant) {
            (Err(_), Some(value)) => return Err(format!("the constraint `{}` for {value}", operand.constraint)),
            (holder, _) => holder?,
        };
        let source = self.asm_source(values, self.kind_of(holder));
        self.copy(Operand::def(holder), source);
        builder.input(Operand::read(holder));
        Ok(self.kind_of(holder))
    }

    fn is_64_bits(&self, values: &[Value]) -> bool {
        values.len() == 2 || self.legal.ty(values[0]) == Type::F64
    }

    /// A register that meets the operand's constraint.
    fn asm_register(&mut self, operand: &AsmOperand, values: &[Value]) -> Result<Reg, String> {
        let is_wide = self.is_64_bits(values);
        let name = operand.constraint.strip_prefix('{').and_then(|name| name.strip_suffix('}'));
        let is_quad = self.legal.ty(values[0]).is_vector();
        let fitted = |named| match is_quad {
            true => ISA.contains(class::QPR, named).then_some(named),
            false => self.fixed_register(named, is_wide),
        };
        if let Some(fixed) = name.and_then(register_named).and_then(fitted) {
            return Ok(fixed.into());
        }
        match codes(operand)
            .find_map(|code| if is_quad { quad_class(code) } else { self.constraint_class(code, is_wide) })
        {
            Some(class) => Ok(self.cx.func.new_vreg(class).into()),
            None => Err(format!("the constraint `{}` for such an operand", operand.constraint)),
        }
    }

    /// For 64 bits, the name of an even core register stands for the pair that starts with it.
    fn fixed_register(&self, named: PhysReg, is_wide: bool) -> Option<PhysReg> {
        let mut pairs = ISA.members(class::GPRPairnosp).iter().copied();
        let fp_class = if is_wide { self.class_for(Type::F64) } else { class::SPR };
        match is_wide {
            _ if ISA.contains(fp_class, named) && self.subtarget.has(Features::VFP2) => Some(named),
            false if ISA.contains(class::rGPR, named) => Some(named),
            true => pairs.find(|&pair| ISA.sub_reg(pair, sub::gsub_0) == Some(named)),
            false => None,
        }
    }

    fn constraint_class(&self, code: &str, is_wide: bool) -> Option<RegClass> {
        Some(match (code, is_wide) {
            ("l", false) if self.set.is_thumb() => class::tGPR,
            ("h", false) if self.set.is_thumb() => class::GPRnosp_and_GPRnopc_and_hGPR,
            ("r" | "l" | "g" | "X" | "p", false) => WORD,
            ("r" | "l" | "g" | "X", true) => class::GPRPair,
            ("Te", false) => class::tGPREven,
            ("To", false) => class::tGPROdd,
            _ if !self.subtarget.has(Features::VFP2) => return None,
            ("w" | "t", false) => class::SPR,
            ("x", false) => class::SPR_8,
            ("w", true) => self.class_for(Type::F64),
            ("t", true) => class::DPR_VFP2,
            ("x", true) => class::DPR_8,
            _ => return None,
        })
    }

    fn class_of(&self, holder: Reg) -> RegClass {
        match (holder.virt(), holder.phys()) {
            (Some(virt), _) => self.cx.func[virt].class.unwrap_or(WORD),
            (_, phys) => {
                let mut classes = [class::GPRPair, class::SPR, class::QPR, self.class_for(Type::F64)].into_iter();
                classes.find(|&class| phys.is_some_and(|phys| ISA.contains(class, phys))).unwrap_or(WORD)
            }
        }
    }

    fn kind_of(&self, holder: Reg) -> Kind {
        let kinds = [
            (class::GPRPair, Kind::Pair),
            (class::SPR, Kind::Single),
            (class::DPR, Kind::Double),
            (class::QPR, Kind::Quad),
        ];
        let found = kinds.into_iter().find(|&(class, _)| ISA.has_subclass(class, self.class_of(holder)));
        found.map_or(Kind::Gpr, |(_, kind)| kind)
    }

    /// The operand in a register that can be copied to one of this kind.
    fn asm_source(&mut self, values: &[Value], kind: Kind) -> Operand {
        match (values, kind) {
            (&[low, high], Kind::Double) => {
                let halves = [self.reg(low), self.reg(high)];
                self.temporary(op::VMOVDRR, self.class_for(Type::F64), &halves)
            }
            (&[low, high], _) => {
                let halves = [self.reg(low), self.reg(high)];
                self.register_pair(halves)
            }
            (_, Kind::Pair) => {
                let halves = self.split_double(values[0]);
                self.register_pair(halves)
            }
            _ => self.reg(values[0]),
        }
    }

    fn take_asm_output(&mut self, values: &[Value], holder: Reg) {
        let results: SmallVec<[Operand; 2]> = values.iter().map(|&value| self.def(value)).collect();
        match (&results[..], self.kind_of(holder)) {
            (&[low, high], Kind::Double) => _ = self.emit(op::VMOVRRD, &[low, high, Operand::read(holder)]),
            (_, Kind::Pair) => {
                let pair = self.temporary(mir::op::COPY, class::GPRPair, &[Operand::read(holder)]);
                if let [low, high] = results[..] {
                    return self.split_pair(pair, [low, high]);
                }
                let halves = [self.fresh(WORD), self.fresh(WORD)];
                self.split_pair(pair, halves);
                self.emit(op::VMOVDRR, &[results[0], halves[0].as_read(), halves[1].as_read()]);
            }
            _ => self.copy(results[0], Operand::read(holder)),
        }
    }
}
