//! An instruction's syntax, with `$0`, `$1`... for its operands.

use super::super::dump::Op;

/// Empty for an opcode that is never printed.
pub fn of(op: &Op) -> String {
    let mut text = op.syntax.trim().replace("OPERAND", "$").replace("##$", "#$");
    // What is left of the `##` before an extended branch target.
    for before in ["call ", "jump ", "loop0(", "loop1("] {
        text = text.replace(&format!("{before}#$"), &format!("{before}$"));
    }
    // LLVM models the only register that this operand can be as a number.
    if op.name == "Y4_crswap10" {
        text = text.replace("$2", "sgp1:0");
    }
    if text.starts_with(".error") || text.starts_with('<') || text == "DUPLEX" { String::new() } else { text }
}

/// Replaces every operand.
pub fn fill(syntax: &str, operand: impl Fn(usize) -> String) -> String {
    let mut pieces = syntax.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| text + &operand(usize::from(piece.as_bytes()[0] - b'0')) + &piece[1..])
}
