//! Finds an instruction's opcodes by its shape: its text with `R` for each register, `#` for each number and `@` for
//! a branch target. Shapes are in lower case, without commas, and with a blank only between two words.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expr::{self, Language, Symbols, Value};
use super::lexer::{Kind, Lexer, Token, is_at, span_of};
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{Opcode, PhysReg, RegClass};
use crate::targets::hexagon::isa::{self, Attrs, ISA, reg};

/// An instruction as a shape and operands, before it is matched with an opcode.
#[derive(Default)]
pub(super) struct ScannedInstr {
    pub shape: Vec<u8>,
    pub operands: SmallVec<[Operand; 8]>,
    pub commas: usize,
    /// The condition, if it lacks its parentheses.
    pub bare_condition: Option<Span>,
}

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub kind: OperandKind,
    /// With any `#`.
    pub tokens: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OperandKind {
    Reg(PhysReg),
    /// With the number of `#` before it.
    Value(Value, u8),
    /// `$0`, `$1`... in an opcode's syntax.
    Placeholder(u8),
}

/// One way to read a shape.
pub(super) struct Form {
    pub op: Opcode,
    pub commas: u8,
    /// In the order of the text.
    pub operands: SmallVec<[OperandPattern; 6]>,
}

/// What a form has in the place of one `R`, `#` or `@`.
#[derive(Clone, Copy, Debug)]
pub(super) enum OperandPattern {
    /// The opcode's operand of this index.
    Register(u8, RegClass),
    Value(u8),
    FixedRegister(PhysReg),
    FixedNumber(i16),
}

impl OperandPattern {
    fn of(op: Opcode, kind: OperandKind) -> OperandPattern {
        match kind {
            OperandKind::Placeholder(operand) => match ISA.operands(op)[usize::from(operand)].class {
                Some(class) => OperandPattern::Register(operand, class),
                None => OperandPattern::Value(operand),
            },
            OperandKind::Reg(reg) => OperandPattern::FixedRegister(reg),
            OperandKind::Value(value, _) => {
                OperandPattern::FixedNumber(if let Value::Number(number) = value { number as i16 } else { 0 })
            }
        }
    }

    /// Whether what is written is of the right kind. The shape has settled whether it is a register.
    #[inline]
    pub fn admits(self, found: OperandKind) -> bool {
        match (self, found) {
            (OperandPattern::Register(_, class), OperandKind::Reg(reg)) => ISA.contains(class, reg),
            (OperandPattern::FixedRegister(fixed), OperandKind::Reg(reg)) => fixed == reg,
            (OperandPattern::FixedNumber(fixed), OperandKind::Value(value, _)) => value == Value::Number(fixed.into()),
            _ => true,
        }
    }
}

/// Most shapes are short and have one form, so a lookup seldom leaves the table.
type Forms = FxHashMap<SmallVec<[u8; 24]>, SmallVec<[Form; 1]>>;

/// Real instructions come before aliases.
pub(super) static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    let mut forms = Forms::with_capacity_and_hasher(ISA.opcode_count(), Default::default());
    let (mut tokens, mut scanned) = (Vec::new(), ScannedInstr::default());
    for aliases in [false, true] {
        let wanted = |&op: &Opcode| isa::info(op).has(Attrs::WRITTEN) && isa::info(op).has(Attrs::ALIAS) == aliases;
        for op in (0..ISA.opcode_count() as u16).map(Opcode).filter(wanted) {
            tokens.clear();
            Lexer::new(isa::syntax(op)).line(&mut tokens);
            if scanned.scan(&tokens, None).is_ok() {
                let operands = scanned.operands.iter().map(|operand| OperandPattern::of(op, operand.kind)).collect();
                let form = Form { op, commas: scanned.commas as u8, operands };
                forms.entry(SmallVec::from_slice(&scanned.shape)).or_default().push(form);
            }
        }
    }
    forms
});

/// The register whose name is the parts put together, in any case.
#[inline]
pub(super) fn register_named(parts: &[&str]) -> Option<PhysReg> {
    let numbered = match parts {
        [name] => match *name.as_bytes() {
            [bank, units @ b'0'..=b'9'] => Some((bank, units - b'0')),
            [bank, tens @ b'1'..=b'3', units @ b'0'..=b'9'] => Some((bank, 10 * (tens - b'0') + units - b'0')),
            _ => None,
        },
        _ => None,
    };
    match numbered {
        Some((b'r' | b'R', number @ ..32)) => Some(PhysReg(reg::R0.0 + u16::from(number))),
        Some((b'v' | b'V', number @ ..32)) => Some(PhysReg(reg::V0.0 + u16::from(number))),
        _ => any_register_named(parts),
    }
}

fn any_register_named(parts: &[&str]) -> Option<PhysReg> {
    fn key(parts: &[&str]) -> Option<u128> {
        let mut key = 0;
        for part in parts {
            key = part.bytes().fold(key, |key: u128, byte| key << 8 | u128::from(byte.to_ascii_lowercase()));
        }
        if parts.iter().map(|part| part.len()).sum::<usize>() <= size_of::<u128>() { Some(key) } else { None }
    }
    static REGISTERS: LazyLock<FxHashMap<u128, PhysReg>> =
        LazyLock::new(|| isa::reg_spellings().filter_map(|(name, reg)| Some((key(&[name])?, reg))).collect());
    REGISTERS.get(&key(parts)?).copied()
}

impl ScannedInstr {
    /// Reads an instruction, or, without `symbols`, an opcode's syntax.
    pub fn scan(&mut self, tokens: &[Token<'_>], symbols: Option<&Symbols>) -> Result<(), Diagnostic> {
        self.shape.clear();
        self.operands.clear();
        (self.commas, self.bare_condition) = (0, None);
        let (mut at, mut target_next) = (0, false);
        while let Some(token) = tokens.get(at) {
            let is_target = std::mem::take(&mut target_next) && !token.is(b':');
            let found = match token.kind {
                _ if is_target || token.is(b'#') => Some(value(&tokens[at..], symbols)?),
                Kind::Word if self.shape.last() != Some(&b'.') => register(&tokens[at..], symbols.is_none()),
                _ => None,
            };
            let Some((kind, length)) = found else {
                self.push_text(token);
                target_next = matches!(self.shape.last(), Some(b'p' | b'l' | b't' | b'(')) && self.wants_target();
                at += 1;
                continue;
            };
            self.operands.push(Operand { kind, tokens: at..at + length });
            if matches!(&self.shape[..], b"if" | b"if!") {
                at += self.add_parentheses(tokens, at + length);
            } else {
                self.shape.push(if is_target {
                    b'@'
                } else if token.is(b'#') {
                    b'#'
                } else {
                    b'R'
                });
            }
            at += length;
        }
        Ok(())
    }

    fn push_text(&mut self, token: &Token<'_>) {
        match token.kind {
            Kind::Mark(b',') => self.commas += 1,
            Kind::Mark(mark @ ..0x80) if mark != b'@' => self.shape.push(mark),
            Kind::Word | Kind::Number => {
                if self.shape.last().is_some_and(|&last| last.is_ascii_lowercase() || last.is_ascii_digit()) {
                    self.shape.push(b' ');
                }
                self.shape.extend(token.text.bytes().map(|byte| byte.to_ascii_lowercase()));
            }
            _ => self.shape.push(b'?'),
        }
    }

    fn wants_target(&self) -> bool {
        let after = |end: &[u8]| {
            self.shape.strip_suffix(end).is_some_and(|before| matches!(before.last(), None | Some(b')' | b'=')))
        };
        match self.shape.last() {
            Some(b'(') => {
                [b"loop0(".as_slice(), b"loop1(", b"sp1loop0(", b"sp2loop0(", b"sp3loop0("].into_iter().any(after)
            }
            _ => [b"jump".as_slice(), b"call", b"jump:t", b"jump:nt"].into_iter().any(after),
        }
    }

    /// Reads `if !p0.new` as `if (!p0.new)`. Says how many tokens follow the register.
    fn add_parentheses(&mut self, tokens: &[Token<'_>], after: usize) -> usize {
        let is_new = is_at(tokens, after, b'.') && tokens.get(after + 1).is_some_and(|word| word.is_word("new"));
        let extra = 2 * usize::from(is_new);
        self.shape.insert(2, b'(');
        self.shape.extend_from_slice(if is_new { b"R.new)" } else { b"R)" });
        self.bare_condition = Some(span_of(&tokens[1..after + extra]));
        extra
    }
}

fn placeholder(token: &Token<'_>) -> Option<OperandKind> {
    token.text.strip_prefix('$')?.parse().ok().map(OperandKind::Placeholder)
}

fn register(tokens: &[Token<'_>], is_syntax: bool) -> Option<(OperandKind, usize)> {
    if let [high, colon, low, ..] = tokens
        && colon.is(b':')
        && let Some(pair) = register_named(&[high.text, ":", low.text])
    {
        return Some((OperandKind::Reg(pair), 3));
    }
    match register_named(&[tokens[0].text]) {
        Some(single) => Some((OperandKind::Reg(single), 1)),
        None if is_syntax => Some((placeholder(&tokens[0])?, 1)),
        None => None,
    }
}

/// `#expression`, `##expression`, `#HI(expression)`, `#LO(expression)` or a branch target.
fn value(tokens: &[Token<'_>], symbols: Option<&Symbols>) -> Result<(OperandKind, usize), Diagnostic> {
    let hashes = tokens.iter().take(2).take_while(|token| token.is(b'#')).count();
    let rest = &tokens[hashes..];
    if symbols.is_none()
        && let Some(placeholder) = rest.first().and_then(placeholder)
    {
        return Ok((placeholder, hashes + 1));
    }
    let shift = match rest {
        [half, open, ..] if open.is(b'(') && half.is_word("hi") => Some(16),
        [half, open, ..] if open.is(b'(') && half.is_word("lo") => Some(0),
        _ => None,
    };
    let skipped = usize::from(shift.is_some());
    let none = Symbols::default();
    let (value, length) =
        expr::evaluate(&rest[skipped..], tokens[0].span, Language::Assembler(symbols.unwrap_or(&none)))?;
    let value = match (value, shift) {
        (Value::Number(whole), Some(shift)) => Value::Number(whole >> shift & 0xffff),
        _ => value,
    };
    Ok((OperandKind::Value(value, hashes as u8), hashes + skipped + length))
}
