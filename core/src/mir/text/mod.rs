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

use crate::diagnostics::{Diagnostic, LineIndex, Span};
use crate::listing::Listing;
use crate::mir::{Block, Function, Inst, OpFlags, Operand, op};

/// Checks a pasted function after a pass: it must print as MIR that the reader accepts, in the same form.
/// `codegen::verify` does not serve for this, since it also asks for the conventions of our own passes.
pub(crate) fn verify(func: &Function) -> Result<(), Diagnostic> {
    let mut printed = Listing::default();
    print_function(func, &mut printed);
    let loose_operands = func.notes.as_ref().is_some_and(|notes| notes.has_loose_operands);
    let mut diagnostics = Vec::new();
    for text in &outline(&printed.text, &mut diagnostics).functions {
        read_function(Dialect { isa: func.isa, loose_operands }, &printed.text, text, &mut diagnostics);
    }
    let Some(error) = diagnostics.into_iter().find(Diagnostic::is_error) else { return Ok(()) };
    let error = error.locate(&LineIndex::new(&printed.text));
    let index = error.range.line as usize - 1;
    let origin = printed.origins.get(index).map_or(func.origin, |origin| origin.or(func.origin));
    let line = printed.text.lines().nth(index).unwrap_or_default().trim();
    Err(Diagnostic::internal(origin, format!("the MIR is no longer valid: {}", error.message))
        .with_note(format!("the instruction is now `{line}`")))
}

/// The opcode as MIR spells it, also if the tables lack it.
pub(crate) fn opcode_name<'a>(func: &'a Function, inst: &Inst) -> &'a str {
    match inst.written {
        Some(written) if inst.opcode == op::UNKNOWN => func.symbols.text(written).split(' ').next().unwrap_or_default(),
        _ => func.isa.opcode_name(inst.opcode),
    }
}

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
        func.isa.flags(inst.opcode).contains(OpFlags::BARRIER) || (stops && inst.is_bundled())
    });
    code.flat_map(|inst| inst.operands.iter().filter_map(Operand::block)).chain(if stops { None } else { next })
}

#[cfg(test)]
mod tests {
    use backlit_isa::hexagon::ISA;

    use super::*;

    #[test]
    fn verification_finds_a_use_whose_def_a_pass_has_removed() {
        let text = "bb.0:\n  %0:intregs = A2_tfrsi 1\n  %1:intregs = A2_addi %0, 2\n";
        let (dialect, mut diagnostics) = (Dialect { isa: &ISA, loose_operands: false }, Vec::new());
        let functions = outline(text, &mut diagnostics).functions;
        let mut func = read_function(dialect, text, &functions[0], &mut diagnostics).unwrap();
        assert!(verify(&func).is_ok());

        func.remove(func.first(func.entry()).unwrap());
        let error = verify(&func).unwrap_err().locate(&LineIndex::new(text));
        assert_eq!((&*error.code, error.range.line), ("internal", 3));
    }
}
