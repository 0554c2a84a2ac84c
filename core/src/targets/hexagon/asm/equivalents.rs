//! Rewrites an instruction that Hexagon lacks as one that it has and that does the same.
//!
//! The rules here are only algebra. Which of their results exist is left to the instruction table.

use super::expr::{Symbols, Value};
use super::forms::{OperandKind, ScannedInstr};
use super::lexer::{Kind, Token, is_at, name_length, spell, tokens_of};
use super::parse;
use crate::targets::hexagon::isa::Core;

/// Longer statements are not rewritten.
const MAX_TOKENS: usize = 64;
/// No instruction has more suffixes, such as `:<<1:rnd:sat`.
const MAX_SUFFIXES: usize = 3;

const COMMUTATIVE: &[&str] = &["add", "and", "or", "xor", "mpy", "mpyi", "vadd", "vand", "vor", "vxor"];
const INFIX: &[(u8, &str)] =
    &[(b'+', "add"), (b'-', "sub"), (b'*', "mpyi"), (b'&', "and"), (b'|', "or"), (b'^', "xor")];
/// What other machines call an instruction, and what Hexagon calls it.
const SYNONYMS: &[(&str, &str)] = &[("lsl", "asl"), ("shl", "asl"), ("sar", "asr"), ("mul", "mpyi"), ("memuw", "memw")];
/// Each condition, the one that holds with the operands swapped, and the one that holds exactly when it does not.
const CONDITIONS: &[(&str, &str, &str)] = &[
    ("eq", "eq", "ne"),
    ("ne", "ne", "eq"),
    ("lt", "gt", "ge"),
    ("le", "ge", "gt"),
    ("gt", "lt", "le"),
    ("ge", "le", "lt"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Same,
    /// It does what the unknown mnemonic does elsewhere.
    Synonym,
    /// It is a compare with the opposite result.
    Opposite,
}

pub(super) struct Equivalent {
    pub relation: Relation,
    /// With macros expanded.
    pub text: String,
    /// With the names that the input has.
    pub replacement: String,
}

/// `source_text` gives what the input has for some of the tokens.
pub(super) fn find(
    tokens: &[Token<'_>],
    scanned: &ScannedInstr,
    symbols: &Symbols,
    core: Core,
    source_text: &dyn Fn(&[Token<'_>]) -> String,
) -> Option<Equivalent> {
    if tokens.len() > MAX_TOKENS {
        return None;
    }
    let mut expanded = rewrites(tokens, scanned, &spell);
    let index = expanded.iter().position(|(_, text)| parse::try_parse(&tokens_of(text), symbols, core).is_some())?;
    let (relation, text) = expanded.swap_remove(index);
    let (_, replacement) = rewrites(tokens, scanned, source_text).swap_remove(index);
    Some(Equivalent { relation, text, replacement })
}

/// Best first. Which ones there are depends only on the tokens, and not on `text_of`.
fn rewrites(
    tokens: &[Token<'_>],
    scanned: &ScannedInstr,
    text_of: &dyn Fn(&[Token<'_>]) -> String,
) -> Vec<(Relation, String)> {
    let parser = CallParser { tokens, scanned, text_of };
    let Some(call) = parser.call().or_else(|| parser.infix()) else { return Vec::new() };
    let mut same = vec![call.clone()];
    let mut opposite = Vec::new();
    if let [left, right] = &call.arguments[..] {
        if COMMUTATIVE.contains(&&*call.name) {
            same.push(call.with(&call.name, [right, left]));
        }
        if call.name == "sub"
            && let Some(negated) = right.negated()
        {
            same.push(call.with("add", [left, &negated]));
        }
        for compare in call.compares() {
            if compare.is_negated && call.is_plain_assignment {
                opposite.push(Call { is_negated: false, ..compare.clone() });
            }
            same.push(compare);
        }
    }
    if call.is_store
        && let Some(size @ ("b" | "h" | "w")) = call.name.strip_prefix("memu")
    {
        same.push(Call { name: format!("mem{size}"), ..call.clone() });
    }
    if let [address] = &call.arguments[..]
        && address.is_sum_of_registers
    {
        let text = format!("{}<<#0", address.text);
        same.push(call.with(&call.name, [&Argument { text, ..address.clone() }]));
    }
    same.extend(permutations(&call.suffixes).into_iter().map(|suffixes| Call { suffixes, ..call.clone() }));
    let synonym = SYNONYMS.iter().find(|(foreign, _)| *foreign == call.name);
    let synonym = synonym.map(|&(_, name)| Call { name: name.to_owned(), ..call.clone() });

    let mut rewrites: Vec<_> = same.iter().map(|call| (Relation::Same, call.print())).collect();
    rewrites.extend(synonym.map(|call| (Relation::Synonym, call.print())));
    rewrites.extend(opposite.iter().map(|call| (Relation::Opposite, call.print())));
    rewrites
}

fn permutations(items: &[String]) -> Vec<Vec<String>> {
    let mut orders = vec![Vec::new()];
    for item in items {
        let mut longer = Vec::new();
        for order in &orders {
            for at in 0..=order.len() {
                longer.push([&order[..at], std::slice::from_ref(item), &order[at..]].concat());
            }
        }
        orders = longer;
    }
    orders
}

/// An instruction, taken apart at its first mnemonic: `before !name(arguments):suffixes after`.
#[derive(Clone, Default)]
struct Call {
    before: String,
    is_negated: bool,
    /// In lower case.
    name: String,
    arguments: Vec<Argument>,
    /// The comma, and the blank after it if the input has one.
    separator: &'static str,
    suffixes: Vec<String>,
    after: String,
    is_store: bool,
    /// Whether it follows a plain `=`, and not `&=` or the like.
    is_plain_assignment: bool,
}

#[derive(Clone)]
struct Argument {
    text: String,
    /// For an immediate whose value is known.
    value: Option<i64>,
    is_float: bool,
    is_sum_of_registers: bool,
}

impl Argument {
    fn negated(&self) -> Option<Argument> {
        Some(self.with_value(self.value?.wrapping_neg(), "-", ""))
    }

    /// None if that would wrap around.
    fn less_one(&self, is_unsigned: bool) -> Option<Argument> {
        let value = self.value?;
        let min = if is_unsigned { 0 } else { i32::MIN };
        if value as i32 == min { None } else { Some(self.with_value(value.wrapping_sub(1), "", "-1")) }
    }

    /// A literal is replaced. Any other expression stays, between `prefix` and `suffix`.
    fn with_value(&self, value: i64, prefix: &str, suffix: &str) -> Argument {
        let expression = self.text.trim_start_matches('#');
        let hashes = &self.text[..self.text.len() - expression.len()];
        let digits = expression.trim_start_matches('-');
        let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let text = if digits.starts_with(|first: char| first.is_ascii_digit()) && is_word(digits) {
            format!("{hashes}{value}")
        } else {
            format!("{hashes}{prefix}({expression}){suffix}")
        };
        Argument { text, value: Some(value), ..self.clone() }
    }
}

impl Call {
    fn with<const N: usize>(&self, name: &str, arguments: [&Argument; N]) -> Call {
        Call { name: name.to_owned(), arguments: arguments.map(Argument::clone).into(), ..self.clone() }
    }

    /// If this is a compare of two arguments, the other ways to write it.
    fn compares(&self) -> Vec<Call> {
        let mut compares = Vec::new();
        let (Some((family, condition)), [left, right]) = (self.name.split_once('.'), &self.arguments[..]) else {
            return compares;
        };
        let (condition, sign) = condition.strip_suffix('u').map_or((condition, ""), |condition| (condition, "u"));
        let row = |condition: &str| CONDITIONS.iter().find(|row| row.0 == condition);
        let Some(&(condition, swapped, _)) = row(condition) else { return compares };
        if !family.contains("cmp") {
            return compares;
        }
        let is_float = family.contains("fcmp") || left.is_float;
        for (condition, left, right) in [(condition, left, right), (swapped, right, left)] {
            let mut senses = vec![(self.is_negated, condition)];
            // With a NaN, both `a < b` and `a >= b` are false.
            if !is_float || matches!(condition, "eq" | "ne") {
                senses.extend(row(condition).map(|row| (!self.is_negated, row.2)));
            }
            for (is_negated, condition) in senses {
                let sign = if matches!(condition, "eq" | "ne") { "" } else { sign };
                compares.push(Call { is_negated, ..self.with(&format!("{family}.{condition}{sign}"), [left, right]) });
                if condition == "ge"
                    && !is_float
                    && let Some(less) = right.less_one(sign == "u")
                {
                    compares.push(Call { is_negated, ..self.with(&format!("{family}.gt{sign}"), [left, &less]) });
                }
            }
        }
        compares
    }

    fn print(&self) -> String {
        let Call { before, name, after, .. } = self;
        let arguments: Vec<&str> = self.arguments.iter().map(|argument| &*argument.text).collect();
        let not = if self.is_negated { "!" } else { "" };
        format!("{before}{not}{name}({}){}{after}", arguments.join(self.separator), self.suffixes.concat())
    }
}

struct CallParser<'p, 'a> {
    tokens: &'p [Token<'a>],
    scanned: &'p ScannedInstr,
    text_of: &'p dyn Fn(&[Token<'_>]) -> String,
}

impl CallParser<'_, '_> {
    fn blank_before(&self, at: usize) -> &'static str {
        if at > 0 && self.tokens.get(at).is_some_and(|token| token.spaced) { " " } else { "" }
    }

    fn argument(&self, range: std::ops::Range<usize>) -> Argument {
        let tokens = &self.tokens[range.clone()];
        let inside = self.scanned.operands.iter().filter(|operand| range.contains(&operand.tokens.start));
        let (value, is_sum_of_registers) = match inside.collect::<Vec<_>>()[..] {
            [only]
                if only.tokens == range
                    && let OperandKind::Value(Value::Number(value), _) = only.kind =>
            {
                (Some(value), false)
            }
            [_, _] => (None, tokens.len() == 3 && tokens[1].is(b'+')),
            _ => (None, false),
        };
        let is_float = tokens.last().is_some_and(|last| ["sf", "hf", "bf"].iter().any(|kind| last.is_word(kind)));
        Argument { text: (self.text_of)(tokens), value, is_float, is_sum_of_registers }
    }

    fn call(&self) -> Option<Call> {
        let tokens = self.tokens;
        let starts_call = |&at: &usize| {
            let is_name = tokens[at].kind == Kind::Word && !tokens[at].is_word("if");
            is_name && is_at(tokens, at + name_length(&tokens[at..]), b'(')
        };
        let name = (0..tokens.len()).find(starts_call)?;
        let open = name + name_length(&tokens[name..]);
        let mut call = Call { name: spell(&tokens[name..open]).to_ascii_lowercase(), ..Call::default() };
        call.is_negated = name > 0 && tokens[name - 1].is(b'!');
        let start = name - usize::from(call.is_negated);
        call.before = (self.text_of)(&tokens[..start]) + self.blank_before(start);
        call.is_plain_assignment = start == 2 && tokens[1].is(b'=');

        let (mut depth, mut argument, mut at) = (1, open + 1, open + 1);
        while depth > 0 {
            let token = tokens.get(at)?;
            depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
            if depth == 0 || depth == 1 && token.is(b',') {
                call.arguments.push(self.argument(argument..at));
                argument = at + 1;
            }
            if depth == 1 && token.is(b',') {
                call.separator = if self.blank_before(at + 1).is_empty() { "," } else { ", " };
            }
            at += 1;
        }
        let rest = &tokens[at..];
        call.is_store = is_at(rest, 0, b'=');
        let suffixes: Vec<_> = rest.chunk_by(|_, next| !next.is(b':')).collect();
        if is_at(rest, 0, b':') && suffixes.len() <= MAX_SUFFIXES && !rest.iter().any(|token| token.is(b'=')) {
            call.suffixes = suffixes.into_iter().map(self.text_of).collect();
        } else {
            call.after = self.blank_before(at).to_owned() + &(self.text_of)(rest);
        }
        Some(call)
    }

    /// Reads `a = b + c` and `a += b` as calls of `add`, and likewise the other operators.
    fn infix(&self) -> Option<Call> {
        let (left, operator, right) = match (&self.scanned.shape[..], &self.scanned.operands[..]) {
            ([b'R', b'=', b'R', operator, b'R' | b'#'], [_, left, right])
            | ([b'R', operator, b'=', b'R' | b'#'], [left, right]) => (left, operator, right),
            _ => return None,
        };
        let &(_, name) = INFIX.iter().find(|(mark, _)| mark == operator)?;
        Some(Call {
            before: format!("{} = ", (self.text_of)(&self.tokens[self.scanned.operands[0].tokens.clone()])),
            name: name.to_owned(),
            arguments: vec![self.argument(left.tokens.clone()), self.argument(right.tokens.clone())],
            separator: ",",
            ..Call::default()
        })
    }
}
