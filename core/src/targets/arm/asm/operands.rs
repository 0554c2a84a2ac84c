//! Reads one instruction of assembly, in unified syntax and in lower case.

use super::form::SHIFTS;
use super::instruction::{Arg, Instruction, LR, PC, RegList, SP};
use super::{aliases, mnemonic};
use crate::mc::arithmetic::parse_number;

/// An instruction with its operands as they are written.
pub(crate) struct Written<'a> {
    pub inst: Instruction<'a>,
    /// What `.n` or `.w` asks for.
    pub size: Option<u32>,
    pub symbolic: Option<Symbolic<'a>>,
}

/// The operand whose value is not known before the program is linked. An immediate holds its place.
#[derive(Clone, Copy)]
pub(crate) struct Symbolic<'a> {
    pub kind: Use,
    pub position: usize,
    pub text: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Immediate,
    /// `:lower16:` or `:upper16:`, with the count by which it shifts.
    Half(u8),
    Label,
    /// `=value`
    Literal,
}

/// Gives the value of an expression, if that is known already.
pub(super) type Evaluate<'a, 'e> = &'e mut dyn FnMut(&'a str) -> Option<i64>;

impl<'a> Written<'a> {
    /// The error is the code and the message of a diagnostic.
    pub fn parse(text: &'a str, evaluate: Evaluate<'a, '_>) -> Result<Written<'a>, (&'static str, String)> {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (inst, size) = mnemonic::parse(word)
            .ok_or_else(|| ("unknown-instruction", format!("unknown instruction `{word:.40}`")))?;
        let mut reader = Reader { written: Written { inst, size, symbolic: None }, rest: rest.trim_start(), evaluate };
        while !reader.rest.is_empty() {
            let before = reader.rest;
            if reader.operand().is_none() {
                return Err(("wrong-operand", format!("cannot read the operand `{before:.40}`")));
            }
            reader.eat(",");
        }
        Ok(reader.written)
    }

    /// The instruction in its one spelling, with `value` for the symbolic operand.
    pub fn resolved(&self, value: i64) -> Instruction<'a> {
        let mut inst = self.inst.clone();
        if let Some(Symbolic { kind, position, .. }) = self.symbolic {
            inst.args[position] = Arg::Imm(if let Use::Half(shift) = kind { value >> shift & 0xffff } else { value });
            if matches!(kind, Use::Label | Use::Literal) && is_load(inst.name) {
                inst.args.splice(position..position, [Arg::Open, Arg::Core(PC)]);
                inst.args.push(Arg::Close);
            }
        }
        aliases::canonical(&inst)
    }
}

pub(super) fn is_branch(name: &str) -> bool {
    matches!(name, "b" | "bl" | "blx" | "cbz" | "cbnz")
}

/// Whether a label can stand for its address.
fn is_load(name: &str) -> bool {
    matches!(name, "ldr" | "ldrb" | "ldrh" | "ldrsb" | "ldrsh" | "ldrd" | "vldr" | "pld" | "pli")
}

fn register(word: &str) -> Option<Arg<'static>> {
    let named = [("sb", 9), ("sl", 10), ("fp", 11), ("ip", 12), ("sp", SP), ("lr", LR), ("pc", PC)];
    if let Some((_, number)) = named.into_iter().find(|&(name, _)| name == word) {
        return Some(Arg::Core(number));
    }
    let (letter, digits) = word.split_at_checked(1)?;
    Some(match (letter, digits.parse::<u8>().ok()?) {
        ("r", number @ 0..16) => Arg::Core(number),
        ("a", number @ 1..=4) => Arg::Core(number - 1),
        ("v", number @ 1..=8) => Arg::Core(number + 3),
        ("s", number @ 0..32) => Arg::Single(number),
        ("d", number @ 0..32) => Arg::Double(number),
        ("q", number @ 0..16) => Arg::Quad(number),
        ("p", number @ 0..16) => Arg::Coprocessor(number),
        ("c", number @ 0..16) => Arg::CoprocessorReg(number),
        _ => return None,
    })
}

struct Reader<'a, 'e> {
    written: Written<'a>,
    /// Never starts with a blank.
    rest: &'a str,
    evaluate: Evaluate<'a, 'e>,
}

impl<'a> Reader<'a, '_> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.rest.starts_with(text);
        if is_there {
            self.take(text.len());
        }
        is_there
    }

    fn next_word(&self) -> &'a str {
        self.rest.split(|letter: char| !letter.is_alphanumeric() && !"_.$".contains(letter)).next().unwrap_or("")
    }

    fn register(&mut self) -> Option<Arg<'static>> {
        let found = register(self.next_word())?;
        self.take(self.next_word().len());
        Some(found)
    }

    fn push(&mut self, arg: Arg<'a>) -> Option<()> {
        self.written.inst.args.push(arg);
        Some(())
    }

    /// Reads an operand, or a mark between two.
    fn operand(&mut self) -> Option<()> {
        let Instruction { name, ref args, .. } = self.written.inst;
        let (word, follows_register) = (self.next_word(), matches!(args.last(), Some(Arg::Core(_))));
        let takes_label = is_branch(name) || name == "adr" || is_load(name) && !args.contains(&Arg::Open);
        // A function may have the name of a register.
        let needs_label = matches!((name, args.len()), ("b" | "bl", 0) | ("cbz" | "cbnz" | "adr", 1));
        let takes_words = matches!(name, "mrs" | "msr" | "vmrs" | "vmsr" | "cpsie" | "cpsid" | "setend")
            || matches!(aliases::real_name(name), "it" | "dmb" | "dsb" | "isb");
        let marks = [("[", Arg::Open), ("]", Arg::Close), ("!", Arg::WriteBack), ("^", Arg::Word("^"))];
        if let Some((_, mark)) = marks.into_iter().find(|(text, _)| self.eat(text)) {
            self.push(mark)
        } else if self.eat("{") {
            self.list()
        } else if self.eat("=") {
            self.symbolic(Use::Literal).filter(|()| name == "ldr")
        } else if self.eat("#") || self.rest.starts_with(":lower16:") || self.rest.starts_with(":upper16:") {
            self.immediate()
        } else if self.eat(":") {
            let bits = self.constant()?.try_into().ok()?;
            self.push(Arg::Align(bits))
        } else if needs_label {
            self.symbolic(Use::Label)
        } else if self.signed_register().is_some() {
            self.lane()?.map_or(Some(()), |lane| self.push(lane))
        } else if follows_register && !takes_label && matches!(word, "lsl" | "asl" | "lsr" | "asr" | "ror" | "rrx") {
            self.shift()
        } else if takes_words && !word.is_empty() {
            self.take(word.len());
            self.push(Arg::Word(word))
        } else if takes_label {
            self.symbolic(Use::Label)
        } else {
            self.immediate()
        }
    }

    /// Takes nothing unless a register comes.
    fn signed_register(&mut self) -> Option<()> {
        let before = self.rest;
        let is_subtracted = !self.eat("+") && self.eat("-");
        let Some(reg) = self.register() else {
            self.rest = before;
            return None;
        };
        self.written.inst.args.extend(is_subtracted.then_some(Arg::Minus));
        self.push(reg)
    }

    /// The `[1]` or `[]` after a register, if it has one.
    fn lane(&mut self) -> Option<Option<Arg<'static>>> {
        if !self.eat("[") {
            return Some(None);
        }
        let lane =
            if self.rest.starts_with(']') { Arg::AllLanes } else { Arg::Lane(self.constant()?.try_into().ok()?) };
        self.eat("]").then_some(Some(lane))
    }

    fn shift(&mut self) -> Option<()> {
        let name = match self.take(3) {
            "rrx" => return self.push(Arg::Rrx),
            "asl" => "lsl",
            name => name,
        };
        let shift = SHIFTS.into_iter().find(|shift| shift.name() == name)?;
        let arg = match self.register() {
            Some(Arg::Core(count)) => Arg::ShiftedBy(shift, count),
            Some(_) => return None,
            None => Arg::Shifted(shift, self.constant()?.try_into().ok()?),
        };
        self.push(arg)
    }

    fn list(&mut self) -> Option<()> {
        let (mut set, mut kind, mut lane) = (0u64, None, None);
        loop {
            let first = self.register()?;
            let last = if self.eat("-") { self.register()? } else { first };
            let (own_kind, numbers) = match (first, last) {
                (Arg::Core(first), Arg::Core(last)) => ('r', first..=last),
                (Arg::Single(first), Arg::Single(last)) => ('s', first..=last),
                (Arg::Double(first), Arg::Double(last)) => ('d', first..=last),
                (Arg::Quad(first), Arg::Quad(last)) => ('d', 2 * first..=2 * last + 1),
                _ => return None,
            };
            let own_lane = self.lane()?;
            if *kind.get_or_insert(own_kind) != own_kind
                || *lane.get_or_insert(own_lane) != own_lane
                || numbers.is_empty()
            {
                return None;
            }
            set = numbers.fold(set, |set, number| set | 1 << number);
            if self.eat("}") {
                break;
            }
            if !self.eat(",") {
                return None;
            }
        }
        let (first, count) = (set.trailing_zeros() as u8, set.count_ones() as u8);
        let stride = if set >> first & 7 == 0b101 { 2 } else { 1 };
        let list = RegList { is_double: kind == Some('d'), first, count, stride };
        match kind {
            Some('r') => self.push(Arg::CoreList(set as u16)),
            _ if list.checked()?.numbers().all(|number| set >> number & 1 != 0) => self.push(Arg::List(list)),
            _ => None,
        }?;
        self.written.inst.args.extend(lane.flatten());
        Some(())
    }

    /// The text up to the end of the operand.
    fn expression(&mut self) -> Option<&'a str> {
        let text = self.take(self.rest.find([',', ']']).unwrap_or(self.rest.len())).trim_end();
        (!text.is_empty()).then_some(text)
    }

    fn value_of(&mut self, text: &'a str) -> Option<i64> {
        let literal =
            text.strip_prefix('-').map_or(parse_number(text), |rest| parse_number(rest).map(i64::wrapping_neg));
        literal.or_else(|| (self.evaluate)(text))
    }

    fn constant(&mut self) -> Option<i64> {
        self.eat("#");
        let text = self.expression()?;
        self.value_of(text)
    }

    fn immediate(&mut self) -> Option<()> {
        if let Some((_, shift)) = [(":lower16:", 0), (":upper16:", 16)].into_iter().find(|(text, _)| self.eat(text)) {
            return self.symbolic(Use::Half(shift));
        }
        let (Instruction { name, types, .. }, before) = (&self.written.inst, self.rest);
        let (is_float, is_move) = (types.starts_with('f'), *name == "vmov");
        let text = self.expression()?;
        let arg = match text.parse::<f64>() {
            Ok(value) if is_float && is_move => Some(Arg::Float(value)),
            Ok(0.0) if is_float => Some(Arg::Imm(0)),
            _ => self.value_of(text).map(Arg::Imm),
        };
        let Some(arg) = arg else {
            self.rest = before;
            return self.symbolic(Use::Immediate);
        };
        self.push(arg)
    }

    /// An instruction can have only one.
    fn symbolic(&mut self, kind: Use) -> Option<()> {
        let symbolic = Symbolic { kind, position: self.written.inst.args.len(), text: self.expression()? };
        if self.written.symbolic.replace(symbolic).is_some() {
            return None;
        }
        self.push(Arg::Imm(0))
    }
}
