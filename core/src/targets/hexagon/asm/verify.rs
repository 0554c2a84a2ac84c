//! Tries each proposed fix, by reading and checking the edited packet again.

use super::defines::Defines;
use super::expr::Symbols;
use super::fixes::{self, CandidateFix, PendingDiagnostic};
use super::lexer::Lexer;
use super::parse;
use super::reader::{ParsedPacket, packet_flags};
use super::statements::{Piece, next_piece};
use crate::diagnostics::Diagnostic;
use crate::targets::hexagon::isa::Core;
use crate::targets::hexagon::packet::{self, PacketFlags};

pub(super) struct FixVerifier<'r, 'a> {
    pub packet: &'r ParsedPacket,
    /// How many errors the packet has now.
    pub errors: usize,
    /// The input, or None if the packet cannot be edited.
    pub text: Option<&'a str>,
    pub defines: &'r mut Defines<'a>,
    pub symbols: &'r Symbols,
    pub core: Core,
}

impl FixVerifier<'_, '_> {
    /// Keeps the fixes after which the packet has fewer errors, or none.
    pub fn verify(&mut self, PendingDiagnostic { mut diagnostic, candidates }: PendingDiagnostic) -> Diagnostic {
        let Some(text) = self.text else { return diagnostic };
        for CandidateFix { title, automatic, edits } in candidates {
            if !edits.is_empty()
                && self.errors <= packet::MAX_INSTRS
                && let Some(edited) = fixes::apply(&edits, text, self.packet.span)
                && self.count_errors(&edited).is_some_and(|errors| errors < self.errors.max(1))
            {
                diagnostic = diagnostic.fix(title, automatic, edits);
            }
        }
        diagnostic
    }

    /// Reads some packets with the macros and symbols as they are now. None if the text is more than packets.
    fn count_errors(&mut self, text: &str) -> Option<usize> {
        let mut lexer = Lexer::new(self.defines.arena.alloc_str(text));
        let (mut line, mut instrs) = (Vec::new(), Vec::new());
        let (mut errors, mut unparsed, mut braced) = (0, 0, false);
        while lexer.line(&mut line) {
            let tokens = self.defines.expand(&std::mem::take(&mut line)).ok()?;
            let mut rest = &tokens[..];
            while let Some((piece, after)) = next_piece(rest) {
                rest = after;
                let mut flags = Some(PacketFlags::default());
                match piece {
                    Piece::Label(_) => return None,
                    Piece::Open(_) => braced = true,
                    Piece::Close(tokens) => (flags, braced) = (packet_flags(tokens).ok(), false),
                    Piece::Statement(tokens) if tokens[0].is_word("immext") => {}
                    Piece::Statement(tokens) => match parse::try_parse(tokens, self.symbols, self.core) {
                        Some(instr) => instrs.push(instr),
                        None => unparsed += 1,
                    },
                }
                if !braced {
                    let is_illegal =
                        flags.is_none_or(|flags| unparsed == 0 && packet::lay_out(&instrs, flags, self.core).is_err());
                    errors += std::mem::take(&mut unparsed) + usize::from(is_illegal);
                    instrs.clear();
                }
            }
        }
        Some(errors + unparsed + usize::from(braced))
    }
}
