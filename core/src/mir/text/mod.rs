//! LLVM's MIR as text: a reader and a printer that lose nothing between them, for any target.
//!
//! [`outline`] finds the functions of an input, and [`read_function`] reads and checks one of them. What no pass
//! needs is kept in the function's [`Notes`], from which the printer puts it back.

mod notes;
mod outline;
mod print;
mod read;
mod scanner;
mod words;
mod yaml;

pub(crate) use self::notes::{AccessNoteId, Notes};
pub(crate) use self::outline::outline;
pub(crate) use self::print::{operand_text, print_body, print_function, print_module, register_name};
pub(crate) use self::read::{Dialect, read_function};
pub(crate) use self::words::unquoted;

use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{Block, Function, InstFlags, OpFlags, Operand};

fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("mir-syntax", span, message)
}

fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-mir", span, message)
}

/// The successors of a block that lists none: those that it names, and `next` if control can run off its end.
fn implied_successors(func: &Function, block: Block, next: Option<Block>) -> impl Iterator<Item = Block> {
    let code = func.insts(block).map(|id| &func[id]).filter(|inst| !inst.is_phi() && !inst.is_debug());
    let stops = code.clone().fold(false, |stops, inst| {
        func.isa.flags(inst.opcode).contains(OpFlags::BARRIER) || (stops && inst.flags.contains(InstFlags::BUNDLED))
    });
    code.flat_map(|inst| inst.operands.iter().filter_map(Operand::block)).chain(next.filter(|_| !stops))
}
