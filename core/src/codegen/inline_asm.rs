//! Inline assembly as LLVM's `INLINEASM` instruction: its text and flags, then a kind before each operand.

use crate::diagnostics::Span;
use crate::mir::{Address, Base, Function, Inst, Operand, PhysReg, Reg, RegFlags, RegOperand, SymbolKind, op};

const HAS_SIDE_EFFECTS: i64 = 1;
/// The kinds, each for one operand.
const INPUT: i64 = 8 | 1;
const OUTPUT: i64 = 8 | 2;
const EARLY_OUTPUT: i64 = 8 | 3;
const CLOBBER: i64 = 8 | 4;
const CONSTANT: i64 = 8 | 5;
const MEMORY: i64 = 8 | 6 | 4 << 16;
/// With the number of the output from bit 16 on.
const TIED_INPUT: i64 = INPUT | 1 << 31;

fn position(number: usize) -> usize {
    3 + 2 * number
}

/// Takes the operands in the order in which the text numbers them.
pub(crate) struct AsmBuilder(Inst);

impl AsmBuilder {
    /// Fails with what is wrong in the text.
    pub fn new(func: &mut Function, text: &str, operand_count: usize) -> Result<AsmBuilder, String> {
        if pieces(text).any(|piece| matches!(piece, Piece::Operand(number, _) if number >= operand_count)) {
            return Err("a `$` that names no operand".to_owned());
        }
        if operand_count > 100 {
            return Err("more than 100 operands".to_owned());
        }
        let text = Address::new(Base::Symbol(func.symbols.intern(SymbolKind::External, text)), 0);
        Ok(AsmBuilder(func.make(op::INLINEASM, &[Operand::Address(text), Operand::Imm(HAS_SIDE_EFFECTS)], Span::NONE)))
    }

    fn push(&mut self, kind: i64, operand: Operand) {
        self.0.operands.extend([Operand::Imm(kind), operand]);
    }

    pub fn output(&mut self, reg: Reg, early_clobber: bool) {
        if early_clobber {
            self.push(EARLY_OUTPUT, Operand::flagged(reg, RegFlags::DEF | RegFlags::EARLY_CLOBBER));
        } else {
            self.push(OUTPUT, Operand::def(reg));
        }
    }

    pub fn input(&mut self, operand: Operand) {
        self.push(if operand.as_reg().is_some() { INPUT } else { CONSTANT }, operand);
    }

    pub fn memory(&mut self, address: Operand) {
        self.push(MEMORY, address);
    }

    /// The register of an operand that was added as an output.
    pub fn register_of(&self, output: usize) -> Option<Reg> {
        Some(self.0.operands.get(position(output))?.as_reg().filter(|def| def.is_def())?.reg)
    }

    /// An input in the register of an output. If that is a physical one, the caller must copy `value` into it.
    pub fn tied(&mut self, output: usize, value: Operand) -> Result<Option<PhysReg>, String> {
        let fixed = self.register_of(output).ok_or("an input that is tied to no output")?.phys();
        let value = fixed.map_or(value, Operand::read);
        let tied = value.as_reg().map(|&value| RegOperand { tied: Some(position(output) as u8), ..value });
        self.push(TIED_INPUT | (output as i64) << 16, tied.map_or(value, Operand::Reg));
        Ok(fixed)
    }

    pub fn clobber(&mut self, reg: PhysReg) {
        self.push(CLOBBER, Operand::flagged(reg, RegFlags::DEF | RegFlags::IMPLICIT | RegFlags::EARLY_CLOBBER));
    }

    pub fn finish(self, origin: Span) -> Inst {
        Inst { origin, ..self.0 }
    }
}

/// An operand as the text asks for it.
pub(crate) struct Mentioned<'a> {
    pub operand: Operand,
    /// The `H` of `${0:H}`.
    pub modifier: &'a str,
    /// The operand is the address of memory.
    pub is_memory: bool,
}

fn text_of<'a>(func: &'a Function, inst: &Inst) -> &'a str {
    match inst.operands[0] {
        Operand::Address(Address { base: Base::Symbol(text), .. }) => &func.symbols[text].name,
        _ => "",
    }
}

/// Each mention of an operand in the text: its number, and its modifier or `""`.
pub(crate) fn modifiers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    pieces(text)
        .filter_map(|piece| if let Piece::Operand(number, modifier) = piece { Some((number, modifier)) } else { None })
}

/// The instructions, directives and labels of the text.
pub(crate) fn statements<'a>(func: &'a Function, inst: &Inst) -> impl Iterator<Item = &'a str> + use<'a> {
    text_of(func, inst).split(['\n', ';']).filter(|statement| !statement.trim().is_empty())
}

/// The bytes that a directive may take, or 4 for an instruction.
pub(crate) fn statement_size(statement: &str) -> u64 {
    let mut words =
        statement.split([' ', '\t', ',']).filter(|word| !word.is_empty()).skip_while(|word| word.ends_with(':'));
    let number =
        |word: &str| word.strip_prefix("0x").map_or_else(|| word.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok());
    match (words.next(), words.clone().next().and_then(number).map(u64::from)) {
        (Some(".space" | ".skip" | ".zero"), Some(bytes)) => bytes.next_multiple_of(4),
        (Some(".p2align" | ".align"), Some(power)) => 1 << power.min(31),
        (Some(".balign"), Some(bytes)) => bytes,
        (Some(".word" | ".long" | ".inst"), _) => 4 * words.count() as u64,
        (Some(_), _) => 4,
        (None, _) => 0,
    }
}

/// The lines of the text, with `operand` for each `$N`. `unique` is what `${:uid}` stands for.
pub(crate) fn expand(
    func: &Function,
    inst: &Inst,
    unique: &str,
    operand: &dyn Fn(Mentioned<'_>, &mut String),
) -> Vec<String> {
    let mut lines = Vec::new();
    for line in text_of(func, inst).lines().map(str::trim).filter(|line| !line.is_empty()) {
        let mut text = String::from("\t");
        for piece in pieces(line) {
            match piece {
                Piece::Text(piece) => text.push_str(piece),
                Piece::Unique => text.push_str(unique),
                Piece::Operand(number, modifier) => {
                    let is_memory = inst.operands[position(number) - 1] == Operand::Imm(MEMORY);
                    operand(Mentioned { operand: inst.operands[position(number)], modifier, is_memory }, &mut text);
                }
            }
        }
        lines.push(text);
    }
    lines
}

enum Piece<'a> {
    Text(&'a str),
    Unique,
    /// A malformed one has a number that no operand has.
    Operand(usize, &'a str),
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let Some(after) = rest.strip_prefix('$') else {
            let text = rest.split('$').next().filter(|text| !text.is_empty())?;
            rest = &rest[text.len()..];
            return Some(Piece::Text(text));
        };
        let escapes = [('$', "$"), ('(', "{"), (')', "}"), ('|', "|")];
        if let Some((_, text)) = escapes.into_iter().find(|(escape, _)| after.starts_with(*escape)) {
            rest = &after[1..];
            return Some(Piece::Text(text));
        }
        let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
        let name;
        (name, rest) = braced.unwrap_or_else(|| after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()));
        Some(match name.split_once(':').unwrap_or((name, "")) {
            ("", "uid") => Piece::Unique,
            (number, modifier) => Piece::Operand(number.parse().unwrap_or(usize::MAX), modifier),
        })
    })
}
