//! The text of instructions and packets.

use std::fmt::Write;

use super::{flags_of, instr_of};
use crate::mc::{Bundle, Inst, InstPrinter, Operand};
use crate::targets::hexagon::HexagonSubtarget;

impl InstPrinter for HexagonSubtarget {
    fn print_inst(&self, inst: &Inst, out: &mut String) {
        instr_of(inst).print(out, |out, operand| {
            if let Operand::Expr(expr) = &inst.operands[operand] {
                // Writing to a `String` cannot fail.
                let _ = write!(out, "{expr}");
            }
        });
    }

    fn bundle_brackets(&self, bundle: &Bundle) -> [&'static str; 2] {
        let flags = flags_of(bundle);
        match (flags.endloop0, flags.endloop1) {
            (false, false) => ["{ ", " }"],
            (true, false) => ["{ ", " }:endloop0"],
            (false, true) => ["{ ", " }:endloop1"],
            (true, true) => ["{ ", " }:endloop0:endloop1"],
        }
    }
}
