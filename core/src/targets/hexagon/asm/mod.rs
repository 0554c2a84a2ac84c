//! Checks Hexagon assembly.
//!
//! Text goes through `pasted`, `lexer`, `preprocess`, `statements` and `directives`. `forms` and `parse` find each
//! instruction's opcode, and `reader` hands each packet to the packet model. `mistakes`, `explain` and `lint` put what
//! is wrong into words, and `fixes` proposes edits.

mod conditions;
mod describe;
mod directives;
mod draw;
mod explain;
mod expr;
mod fixes;
mod forms;
mod lexer;
mod lint;
mod macros;
mod mistakes;
mod nearest;
mod parse;
mod pasted;
mod preprocess;
mod reader;
mod split;
mod statements;
mod words;

pub(crate) use self::describe::{describe, describe_opcode};
use self::draw::Drawing;
use self::pasted::Prepared;
use super::isa::Core;
use crate::report::{Packet, Problem, Stats};

pub(crate) struct Review {
    pub packets: Vec<Packet>,
    /// In the order of the text.
    pub problems: Vec<Problem>,
    pub stats: Stats,
}

/// Checks what a user gave. `text` is `source` without the noise around it, with every byte in its place.
pub(crate) fn check(source: &str, text: &str, core: Core, with_packets: bool) -> Review {
    reader::read(source, Prepared::recognise(text), core, Drawing::new(with_packets))
}

/// Checks and describes the packets of the compiler's own output.
pub(crate) fn review(text: &str, core: Core) -> (Vec<Packet>, Vec<Problem>) {
    let review = reader::read(text, Prepared::plain(text), core, Drawing::new(true));
    (review.packets, review.problems)
}
