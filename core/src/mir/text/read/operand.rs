//! The operands of an instruction.

use super::super::scanner::Scanner;
use super::super::words::{FAR_FLAG, REG_FLAGS, meaning, quoted, unquoted};
use super::super::{invalid, syntax_error};
use super::{Reader, Table};
use crate::diagnostics::Diagnostic;
use crate::mir::{
    Address, Base, FrameIndex, FrameObject, Inst, InstFlags, ObjectKind, Operand, PhysReg, PoolEntry, PoolValue, Reg,
    RegFlags, RegOperand, SubReg, Symbol, SymbolKind, VReg, VRegData, op,
};

impl<'a> Reader<'a> {
    /// `text` is one whole operand of `inst`.
    pub(super) fn operand(&mut self, mut text: Scanner<'a>, inst: &mut Inst) -> Result<Operand, Diagnostic> {
        let whole = text;
        if text.is_empty() {
            return Err(text.expected("an operand"));
        }
        let flags = if text.eat("target-flags(") { text.until_closed()?.rest() } else { "" };
        let is_asm = matches!(inst.opcode, op::INLINEASM | op::INLINEASM_BR);
        let understood = match self.plain_operand(text)? {
            // The comment says what the number means.
            Some(Operand::Imm(_)) if is_asm && text.rest().ends_with("*/") => None,
            operand if flags.is_empty() => operand,
            Some(Operand::Address(address)) => {
                self.func.symbols.intern_target_flags(flags).map(|flags| Operand::Address(Address { flags, ..address }))
            }
            Some(block @ Operand::Block(_)) if flags == FAR_FLAG => {
                inst.flags |= InstFlags::FAR;
                Some(block)
            }
            Some(Operand::Reg(_)) => return Err(syntax_error(whole.span(), "a register cannot have target flags")),
            _ => None,
        };
        Ok(understood.unwrap_or_else(|| Operand::Opaque(self.text(whole.rest()))))
    }

    /// None for an operand that the machine IR does not model.
    fn plain_operand(&mut self, mut text: Scanner<'a>) -> Result<Option<Operand>, Diagnostic> {
        let (start, isa) = (text, self.func.isa);
        let operand = if text.rest().starts_with("%bb.") {
            Operand::Block(self.block_reference(&mut text)?)
        } else if let Some(object) = self.stack_object(&mut text)? {
            Operand::Frame(object)
        } else if text.eat_tight("%subreg.") {
            Operand::SubReg(self.sub_register(&mut text)?)
        } else if let Some(base) = self.base(&mut text)? {
            let (Some(base), Ok(offset)) = (base, text.offset()?.try_into()) else { return Ok(None) };
            Operand::Address(Address::new(base, offset))
        } else if matches!(text.peek(), Some(b'-' | b'0'..=b'9')) {
            let is_negative = text.eat_tight("-");
            let size = text.number::<u64>("a number of at most 64 bits")? as i64;
            Operand::Imm(if is_negative { size.wrapping_neg() } else { size })
        } else if text.rest().starts_with("%ir-block.") {
            return Ok(None);
        } else if matches!(text.peek(), Some(b'$' | b'%')) || text.keyword(|word| meaning(REG_FLAGS, word)).is_some() {
            return self.register(start, RegFlags::empty()).map(Some);
        } else {
            return Ok(isa.reg_mask_named(text.rest()).map(Operand::RegMask));
        };
        text.expect_end("`,` after the operand")?;
        Ok(Some(operand))
    }

    /// What an address counts from, if one comes next. It is None in turn if the machine IR cannot hold it.
    fn base(&mut self, text: &mut Scanner<'a>) -> Result<Option<Option<Base>>, Diagnostic> {
        let symbol = if text.eat_tight("%const.") {
            return Ok(Some(Some(Base::ConstantPool(self.table_entry(Table::Constants, text)?))));
        } else if text.eat_tight("%jump-table.") {
            return Ok(Some(Some(Base::JumpTable(self.table_entry(Table::Jumps, text)?))));
        } else if text.eat_tight("@") {
            self.symbol(SymbolKind::Global, text)?
        } else if text.eat_tight("&") {
            self.symbol(SymbolKind::External, text)?
        } else if text.eat("blockaddress(") {
            Some(self.func.symbols.intern(SymbolKind::BlockAddress, text.until_closed()?.rest()))
        } else if text.eat("<mcsymbol ") {
            let name = text.before(">").ok_or_else(|| text.expected("a name and `>`"))?;
            unquoted(name.rest()).map(|name| self.func.symbols.intern(SymbolKind::Label, &name))
        } else {
            return Ok(None);
        };
        Ok(Some(symbol.map(Base::Symbol)))
    }

    /// None for a name that would not be printed as the same name.
    pub(super) fn symbol(&mut self, kind: SymbolKind, text: &mut Scanner<'a>) -> Result<Option<Symbol>, Diagnostic> {
        let written = text.name();
        if written.is_empty() {
            return Err(text.expected("a name"));
        }
        let becomes_number = |name: &str| written.starts_with('"') && quoted(name).starts_with(char::is_numeric);
        Ok(unquoted(written).filter(|name| !becomes_number(name)).map(|name| self.func.symbols.intern(kind, &name)))
    }

    fn table_entry(&mut self, table: Table, text: &mut Scanner<'a>) -> Result<u32, Diagnostic> {
        let start = *text;
        let id = text.number("a number")?;
        let span = text.since(start).span();
        if self.is_fragment && !self.table_numbers[table as usize].contains_key(&id) {
            // All entries up to this one, so that it keeps its number.
            for missing in self.table_numbers[table as usize].len()..=self.bounded(id as usize, span)? {
                self.declare_entry(table, missing as u32, span)?;
                let value = PoolValue::Written(self.text("i32 poison"));
                match table {
                    Table::Constants => self.func.constant_pool.push(PoolEntry { value, align: 4 }),
                    Table::Jumps => self.func.jump_tables.push(Vec::new()),
                }
            }
        }
        let list = ["constants", "jumpTable"][table as usize];
        let position = self.table_numbers[table as usize].get(&id);
        position.copied().ok_or_else(|| invalid(span, format!("`{list}` has no entry {id}")))
    }

    /// `%stack.0.name` or `%fixed-stack.0`, if one comes next.
    pub(super) fn stack_object(&mut self, text: &mut Scanner<'a>) -> Result<Option<FrameIndex>, Diagnostic> {
        let start = *text;
        let fixed = text.eat_tight("%fixed-stack.");
        if !fixed && !text.eat_tight("%stack.") {
            return Ok(None);
        }
        let id = text.number("the number of a stack object")?;
        if text.eat_tight(".") {
            text.name();
        }
        let written = text.since(start);
        if self.is_fragment && !self.objects.contains_key(&(fixed, id)) {
            let object = FrameObject {
                id,
                fixed,
                kind: ObjectKind::Variable,
                size: 0,
                align: 1,
                offset: 0,
                name: None,
                saved_register: None,
                other_fields: Vec::new(),
            };
            self.declare_object(object, written.span())?;
        }
        let undeclared = || invalid(written.span(), format!("`{}` is not declared", written.rest()));
        self.objects.get(&(fixed, id)).copied().map(Some).ok_or_else(undeclared)
    }

    /// `killed %3.isub_lo:doubleregs(tied-def 0)`, and nothing after it.
    pub(super) fn register(&mut self, mut text: Scanner<'a>, mut flags: RegFlags) -> Result<Operand, Diagnostic> {
        while let Some(flag) = text.keyword(|word| meaning(REG_FLAGS, word)) {
            flags |= flag;
        }
        let reg = match text.peek() {
            Some(b'%') => self.virtual_register(&mut text)?.into(),
            Some(b'_') if text.eat_word("_") => Reg::NONE,
            _ => self.physical_register(&mut text)?.into(),
        };
        let mut operand = RegOperand::new(reg, SubReg(0), flags);
        if let Some(reg) = reg.virt() {
            if text.eat_tight(".") {
                operand.sub = self.sub_register(&mut text)?;
            }
            if text.eat(":") {
                let start = text;
                match text.word() {
                    "" => return Err(text.expected("a register class")),
                    class => self.set_class(reg, class, text.since(start).span())?,
                }
            }
        }
        text.skip_blanks();
        while text.eat("(") {
            let mut inside = text.until_closed()?;
            if inside.eat_word("tied-def") {
                operand.tied = Some(inside.number("the position of an operand")?);
            } else if let Some(reg) = reg.virt() {
                self.notes.registers.entry(reg).or_default().ty = Some(self.text(inside.rest()));
            }
        }
        text.expect_end("`,` after the register")?;
        Ok(Operand::Reg(operand))
    }

    fn virtual_register(&mut self, text: &mut Scanner<'a>) -> Result<VReg, Diagnostic> {
        let start = *text;
        text.eat_tight("%");
        if text.peek().is_some_and(|first| first.is_ascii_digit()) {
            let number = text.take_while(|byte| byte.is_ascii_digit()).parse().unwrap_or(usize::MAX);
            return self.numbered_reg(number, text.since(start).span());
        }
        let name = text.word();
        if name.is_empty() {
            return Err(start.expected("a register"));
        }
        let data = VRegData { class: None, name: Some(self.text(name)) };
        Ok(*self.named_regs.entry(name).or_insert_with(|| self.func.vregs.push(data)))
    }

    pub(super) fn physical_register(&self, text: &mut Scanner<'a>) -> Result<PhysReg, Diagnostic> {
        let start = *text;
        if !text.eat_tight("$") {
            return Err(start.expected("a register"));
        }
        let name = text.word();
        let unknown = || invalid(text.since(start).span(), format!("this target has no register `${name}`"));
        self.func.isa.reg_named(name).ok_or_else(unknown)
    }

    fn sub_register(&self, text: &mut Scanner<'a>) -> Result<SubReg, Diagnostic> {
        let start = *text;
        let name = text.word();
        let unknown = || invalid(text.since(start).span(), format!("this target has no subregister index `{name}`"));
        self.func.isa.sub_reg_named(name).ok_or_else(unknown)
    }
}
