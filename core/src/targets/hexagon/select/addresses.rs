//! The addresses of symbols, of thread-local variables and of jump-table targets, in each relocation model.
//!
//! Position-independent code reaches what lies in its own executable or library relative to `pc`, and loads every
//! other address from the GOT.

use super::constants::Constant;
use super::{Selector, imm};
use crate::ir::TlsModel;
use crate::lir::Value;
use crate::mir::{Address, Base, MemAccess, MemFlags, Opcode, Operand, Symbol, SymbolKind};
use crate::targets::hexagon::isa::{class, op, reg};
use crate::targets::hexagon::relocation::Relocation;

pub(super) fn symbol_address(symbol: Symbol, offset: i32) -> Operand {
    Operand::Address(Address::new(Base::Symbol(symbol), offset))
}

impl Selector<'_> {
    pub(super) fn materialize_symbol(&mut self, to: Operand, symbol: Symbol, offset: i32) {
        if !self.subtarget.is_position_independent {
            self.emit(op::A2_tfrsi, &[to, symbol_address(symbol, offset)]);
        } else if self.cx.func.symbols[symbol].is_dso_local {
            let distance = Relocation::PCREL.operand(&mut self.cx.func, Base::Symbol(symbol), offset);
            self.emit(op::C4_addipc, &[to, distance]);
        } else if offset == 0 {
            let entry = [self.got(), self.relocated(Relocation::GOT, symbol)];
            self.load_constant_word(to, op::L2_loadri_io, &entry);
        } else {
            let start = self.constant_reg(Constant::Symbol(symbol));
            self.emit(op::A2_addi, &[to, Operand::read(start), imm(offset)]);
        }
    }

    pub(super) fn materialize_got(&mut self, to: Operand) {
        let table = self.cx.func.symbols.intern(SymbolKind::External, "_GLOBAL_OFFSET_TABLE_");
        let distance = self.relocated(Relocation::PCREL, table);
        self.emit(op::C4_addipc, &[to, distance]);
    }

    fn got(&mut self) -> Operand {
        Operand::read(self.constant_reg(Constant::GlobalOffsetTable))
    }

    fn relocated(&mut self, relocation: Relocation, symbol: Symbol) -> Operand {
        relocation.operand(&mut self.cx.func, Base::Symbol(symbol), 0)
    }

    fn load_constant_word(&mut self, to: Operand, opcode: Opcode, address: &[Operand]) {
        let load = self.emit_into(to, opcode, address);
        self.cx.func.add_access(load, MemAccess::new(MemFlags::LOAD | MemFlags::INVARIANT, 4, 4));
    }

    pub(super) fn select_thread_local(&mut self, node: Value, symbol: Symbol) {
        let model = self.cx.func.symbols[symbol].tls_model.unwrap_or(TlsModel::LocalExec);
        // Like LLVM, this has no sequence of its own for the local-dynamic model.
        if matches!(model, TlsModel::GeneralDynamic | TlsModel::LocalDynamic) {
            let entries = [self.got(), self.relocated(Relocation::GDGOT, symbol)];
            self.emit_into(Operand::def(reg::R0), op::A2_addi, &entries);
            let resolver = self.relocated(Relocation::GDPLT, symbol);
            let call = self.call(resolver, &[reg::R0]);
            self.cx.func[call].operands.push(Operand::implicit_def(reg::R0));
            return self.define_copy(node, Operand::read(reg::R0));
        }
        let thread = self.compute(op::A2_tfrcrr, &[Operand::read(reg::UGP)]);
        if model == TlsModel::LocalExec {
            let offset = self.relocated(Relocation::TPREL, symbol);
            self.define(node, op::A2_addi, &[thread, offset]);
            return;
        }
        let offset = self.cx.func.new_vreg(class::IntRegs);
        if self.subtarget.is_position_independent {
            let entry = [self.got(), self.relocated(Relocation::IEGOT, symbol)];
            self.load_constant_word(Operand::def(offset), op::L2_loadri_io, &entry);
        } else {
            let entry = self.relocated(Relocation::IE, symbol);
            self.load_constant_word(Operand::def(offset), op::PS_loadriabs, &[entry]);
        }
        self.define(node, op::A2_add, &[thread, Operand::read(offset)]);
    }

    /// In position-independent code, an entry is the distance from the table to its block.
    pub(super) fn jump_table_target(&mut self, table: u32, index: Operand) -> Operand {
        let (table, entry) = (Base::JumpTable(table), self.cx.func.new_vreg(class::IntRegs));
        if !self.subtarget.is_position_independent {
            let address = [index, imm(2), Operand::Address(Address::new(table, 0))];
            self.load_constant_word(Operand::def(entry), op::L4_loadri_ur, &address);
            return Operand::read(entry);
        }
        let distance = Relocation::PCREL.operand(&mut self.cx.func, table, 0);
        let start = self.compute(op::C4_addipc, &[distance]);
        self.load_constant_word(Operand::def(entry), op::L4_loadri_rr, &[start, index, imm(2)]);
        self.compute(op::A2_add, &[start, Operand::read(entry)])
    }
}
