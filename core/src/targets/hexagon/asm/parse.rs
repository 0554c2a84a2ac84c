//! Chooses the opcode that an instruction's operands fit.

use super::expr::{Symbols, Value};
use super::forms::{FORMS, Form, OperandKind, OperandPattern, ScannedInstr};
use super::lexer::{Token, span_of};
use crate::diagnostics::Span;
use crate::mir::Opcode;
use crate::targets::hexagon::isa::{self, Addressing, Attrs, Core, ISA, Immediate, Reach, class, op, reg};
use crate::targets::hexagon::packet::{Arg, Instr};

/// An instruction with the spans of its parts.
#[derive(Clone, Copy)]
pub(super) struct ParsedInstr {
    pub instr: Instr,
    pub span: Span,
    /// For each operand of the opcode. `Span::NONE` if the text leaves it out.
    pub operands: [Span; 6],
    /// How many commas the opcode's syntax has.
    pub commas: usize,
}

/// Why an instruction is not of some form. `at` counts the operands as they are written.
#[derive(Clone, Copy, Debug)]
pub(super) enum MatchError {
    /// The first of `count` operands that are of the wrong kind.
    Operand {
        at: usize,
        count: usize,
    },
    /// Two operands that must be one register.
    Tied {
        at: usize,
        first: usize,
    },
    Number {
        at: usize,
        field: &'static Immediate,
        error: ImmediateError,
    },
    RegisterTooNew {
        at: usize,
    },
    Unavailable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ImmediateError {
    Range,
    Misaligned,
    /// It has more than 32 bits.
    Huge,
    NotExtendable,
    Symbol,
}

impl MatchError {
    /// The higher, the more of the instruction is right.
    fn closeness(self) -> usize {
        match self {
            MatchError::Operand { count, .. } => 8usize.saturating_sub(count),
            MatchError::Tied { .. } => 10,
            MatchError::Number { .. } => 11,
            MatchError::RegisterTooNew { .. } | MatchError::Unavailable => 12,
        }
    }
}

/// For text that is only tried, and needs no diagnostic.
pub(super) fn try_parse(tokens: &[Token<'_>], symbols: &Symbols, core: Core) -> Option<Instr> {
    let mut scanned = ScannedInstr::default();
    scanned.scan(tokens, Some(symbols)).ok()?;
    Some(parse(&scanned, tokens, core).ok()?.instr)
}

/// The error is the form that comes closest, or None if no form has this shape.
pub(super) fn parse(
    scanned: &ScannedInstr,
    tokens: &[Token<'_>],
    core: Core,
) -> Result<ParsedInstr, Option<(&'static Form, MatchError)>> {
    let forms = FORMS.get(&scanned.shape[..]).ok_or(None)?;
    let admits =
        |form: &&Form| form.operands.iter().zip(&scanned.operands).all(|(wanted, found)| wanted.admits(found.kind));
    let mut closest: Option<(&Form, MatchError)> = None;
    for form in forms.iter().filter(admits) {
        match match_form(form, scanned, tokens, core) {
            Ok(parsed) => return Ok(parsed),
            Err(mismatch) if closest.is_none_or(|(_, best)| mismatch.closeness() > best.closeness()) => {
                closest = Some((form, mismatch))
            }
            Err(_) => {}
        }
    }
    let wrong_kinds = |form: &'static Form| {
        let mut wrong = (0..form.operands.len()).filter(|&at| !form.operands[at].admits(scanned.operands[at].kind));
        Some((form, MatchError::Operand { at: wrong.next()?, count: 1 + wrong.count() }))
    };
    Err(closest.or_else(|| forms.iter().rev().filter_map(wrong_kinds).max_by_key(|(_, mismatch)| mismatch.closeness())))
}

/// The operands are of the right kinds.
fn match_form(
    form: &Form,
    scanned: &ScannedInstr,
    tokens: &[Token<'_>],
    core: Core,
) -> Result<ParsedInstr, MatchError> {
    let descs = ISA.operands(form.op);
    let mut instr = Instr { op: form.op, extended: false, args: [Arg::Symbol; 6] };
    let mut operands = [Span::NONE; 6];
    let mut written_at = [None; 6];
    for (at, (&wanted, found)) in form.operands.iter().zip(&scanned.operands).enumerate() {
        let (OperandPattern::Register(operand, _) | OperandPattern::Value(operand)) = wanted else { continue };
        let (operand, own) = (usize::from(operand), &tokens[found.tokens.clone()]);
        match found.kind {
            OperandKind::Reg(reg) => {
                let root = descs[operand].tied.map_or(operand, usize::from);
                if let Some(first) = written_at[root].replace(at)
                    && instr.args[root] != Arg::Reg(reg)
                {
                    return Err(MatchError::Tied { at, first });
                }
                if core.version() < 62 && ISA.contains(class::V62Regs, reg) {
                    return Err(MatchError::RegisterTooNew { at });
                }
                (instr.args[root], operands[root]) = (Arg::Reg(reg), span_of(own));
            }
            OperandKind::Value(value, hashes) => {
                operands[operand] = span_of(own);
                let Some(field) = isa::info(form.op).immediate(operand) else { continue };
                set_number(&mut instr, field, value, hashes, own).map_err(|error| MatchError::Number {
                    at,
                    field,
                    error,
                })?;
            }
            OperandKind::Placeholder(_) => {}
        }
    }
    for (operand, desc) in descs.iter().enumerate() {
        if let Some(def) = desc.tied.map(usize::from) {
            (instr.args[operand], operands[operand]) = (instr.args[def], operands[def]);
        }
    }
    let old_trap = form.op == op::J2_trap1 && core.version() < 65 && instr.reg(0u8) != reg::R0;
    if !core.has(form.op) || old_trap {
        return Err(MatchError::Unavailable);
    }
    Ok(ParsedInstr { instr, span: span_of(tokens), operands, commas: form.commas.into() })
}

/// `memw(#offset)` is short for `memw(gp+#offset)`; only `memw(##address)` is absolute.
pub(super) fn is_gp_relative(op: Opcode, field: &Immediate, hashes: u8) -> bool {
    let info = isa::info(op);
    hashes == 1
        && field.reach == Reach::Extended
        && info.addressing == Addressing::Absolute
        && !info.has(Attrs::PREDICATED)
}

fn set_number(
    instr: &mut Instr,
    field: &Immediate,
    value: Value,
    hashes: u8,
    tokens: &[Token<'_>],
) -> Result<(), ImmediateError> {
    // llvm-mc extends `mpyi` only when told to.
    let is_never_implicit = instr.op == op::M2_mpysmi && hashes == 1;
    let reach = if is_never_implicit || is_gp_relative(instr.op, field, hashes) { Reach::Fixed } else { field.reach };
    if hashes == 2 && reach == Reach::Fixed {
        return Err(ImmediateError::NotExtendable);
    }
    let forced = hashes == 2 || reach == Reach::Extended;
    let Value::Number(number) = value else {
        // The linker fills in fields of 16 bits, and the assembler fills in differences between labels.
        if reach == Reach::Fixed && value == Value::Symbol && !field.is_target && field.max < 0xfffc {
            return Err(ImmediateError::Symbol);
        }
        let stays_short =
            field.is_target || tokens.iter().any(|token| token.is_word("tprel") || token.is_word("dtprel"));
        instr.extended |= forced || reach == Reach::Extendable && !stays_short;
        return Ok(());
    };
    instr.args[usize::from(field.operand)] = Arg::Imm(number as i32);
    let aligned = number % i64::from(field.step) == 0;
    if instr.op == op::TFRI64_V4 {
        // This is `combine(#high,##low)`.
        instr.extended = forced || !field.fits(i64::from(number as u32));
        return if i8::try_from(number >> 32).is_ok() { Ok(()) } else { Err(ImmediateError::Huge) };
    }
    if i32::try_from(number).is_err() && u32::try_from(number).is_err() {
        return Err(if reach == Reach::Fixed { ImmediateError::Range } else { ImmediateError::Huge });
    }
    // These take a bit pattern, which may as well be written as a negative number.
    let is_pattern = matches!(instr.op, op::A2_tfril | op::A2_tfrih | op::A4_cmpbeqi | op::A4_vcmpbeqi);
    let min = if is_pattern { -(field.max + 1) / 2 } else { field.min };
    let in_range = field.is_target || (min..=field.max | (i32::from(field.step) - 1)).contains(&(number as i32));
    match (forced && !field.is_target, in_range) {
        (false, true) if !aligned => return Err(ImmediateError::Misaligned),
        (false, false) if reach == Reach::Fixed => return Err(ImmediateError::Range),
        _ => instr.extended |= forced || !in_range,
    }
    Ok(())
}
