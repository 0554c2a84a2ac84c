//! The addresses of thread-local variables, in each of ELF's models.

use super::Selector;
use super::materialize::address;
use crate::diagnostics::Diagnostic;
use crate::lir::Value;
use crate::mir::{Operand, PoolValue, Symbol};
use crate::targets::arm::instr::{WORD, Width, imm};
use crate::targets::arm::isa::{op, reg};
use crate::targets::arm::subtarget::{Features, SymbolAccess};

/// The registers that can hold the thread pointer, with the last operand of the `mrc` that reads each.
const THREAD_REGISTERS: [(Features, u32); 3] =
    [(Features::TPIDRURW, 2), (Features::TPIDRURO, 3), (Features::TPIDRPRW, 4)];

impl Selector<'_> {
    pub fn thread_local(&mut self, node: Value, symbol: Symbol) {
        let obstacle = match self.subtarget {
            subtarget if subtarget.has_emulated_tls => Some("this triple's system emulates them in a library"),
            subtarget if subtarget.has(Features::EXECUTE_ONLY) => Some("`+execute-only` code has no constant pool"),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            let what = format!("the thread-local variable `{}`: {obstacle}", self.cx.func.symbols[symbol].name);
            return self.cx.log.report(Diagnostic::unsupported(self.cx.origin, what));
        }
        let (result, loaded) = (self.def(node), self.fresh(WORD));
        match self.subtarget.symbol_access(&self.cx.func.symbols[symbol]) {
            SymbolAccess::GeneralDynamic => {
                self.emit(op::LDRLIT_ga_pcrel, &[loaded, Operand::Address(address(symbol, 0))]);
                self.call_routine("__tls_get_addr", &[loaded.as_read()], true);
                self.copy(result, Operand::read(reg::R0));
            }
            access => {
                let thread = self.thread_pointer();
                if access == SymbolAccess::InitialExec {
                    self.load_from_got(loaded, symbol);
                } else {
                    self.load_from_pool(loaded, Width::Word, PoolValue::Address(address(symbol, 0)));
                }
                self.emit(op::ADDrr, &[result, thread, loaded.as_read()]);
            }
        }
    }

    pub fn thread_pointer(&mut self) -> Operand {
        if let Some(&(_, register)) = THREAD_REGISTERS.iter().find(|&&(feature, _)| self.subtarget.has(feature)) {
            return self.temporary(op::MRC, WORD, &[15, 0, 13, 0, register].map(imm));
        }
        self.call_routine("__aeabi_read_tp", &[], true);
        let pointer = self.fresh(WORD);
        self.copy(pointer, Operand::read(reg::R0));
        pointer.as_read()
    }
}
