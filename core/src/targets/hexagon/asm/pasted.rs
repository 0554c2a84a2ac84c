//! Makes plain assembly of a disassembler's listing, or of the `asm` statements in C. Every byte keeps its offset.

use std::borrow::Cow;

use super::lexer::{Kind, Token, is_at, tokens_of};
use crate::input::code_lines;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Plain,
    Listing,
    InlineC,
}

pub(super) struct Prepared<'a> {
    pub text: Cow<'a, str>,
    pub dialect: Dialect,
    /// Macros, as `NAME value`, with the offsets from which they hold.
    pub definitions: Vec<(usize, String)>,
}

impl<'a> Prepared<'a> {
    pub fn plain(text: &'a str) -> Self {
        Prepared { text: text.into(), dialect: Dialect::Plain, definitions: Vec::new() }
    }

    pub fn recognise(text: &'a str) -> Self {
        if text.lines().filter(|line| !line.trim().is_empty()).take(20).any(|line| {
            line.contains("file format elf")
                || columns(line).is_some_and(|found| found.len() > 8)
                || function_name(line).is_some()
        }) {
            return Prepared { text: without_columns(text).into(), dialect: Dialect::Listing, definitions: Vec::new() };
        }
        if may_be_c_with_asm(text)
            && let Some(prepared) = inline_assembly(text)
        {
            return prepared;
        }
        Prepared::plain(text)
    }
}

/// An assembly file may hold C under a conditional, and that C may have `asm` statements.
fn may_be_c_with_asm(text: &str) -> bool {
    let has_string_after = |at: usize| text.as_bytes()[at..].iter().take(64).any(|&byte| byte == b'"');
    if !memchr::memmem::find_iter(text.as_bytes(), b"asm").any(has_string_after) {
        return false;
    }
    let mut has_live_asm = false;
    for line in code_lines(text) {
        let first = line.text.split_whitespace().next().unwrap_or_default();
        if [".text", ".section", ".globl", ".global"].contains(&first) && !line.text.contains(['=', '\\']) {
            return false;
        }
        has_live_asm |= line.text.contains("asm");
    }
    has_live_asm || !text.contains("#if 0")
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// In a line that starts with an address, where the encoding is.
fn columns(line: &str) -> Option<std::ops::Range<usize>> {
    let (_, code) = line.split_once(':').filter(|(address, _)| is_hex(address.trim_start()))?;
    let mut rest = code;
    while let Some(word) = rest.split_whitespace().next().filter(|word| is_hex(word) && matches!(word.len(), 2 | 8)) {
        rest = &rest.trim_start()[word.len()..];
    }
    Some(line.len() - code.len()..line.len() - rest.len())
}

/// From `00000040 <name>:`.
fn function_name(line: &str) -> Option<&str> {
    let (address, name) = line.trim().strip_suffix(">:")?.split_once(" <")?;
    is_hex(address).then_some(name)
}

/// Addresses and the names of functions stay, as labels.
fn without_columns(text: &str) -> String {
    let blanks = |text: &str| " ".repeat(text.len());
    let clean = |line: &str| match (columns(line), function_name(line), line.find('<')) {
        (_, Some(name), Some(open)) => blanks(&line[..=open]) + name + " " + &line[open + name.len() + 2..],
        (Some(encoding), ..) if !line.contains("R_HEX_") => {
            // A target is followed by its name: `jump 0x40 <loop+0x8>`.
            let code = &line[encoding.end..];
            let name = code.find(" <").filter(|&at| !code[at..].starts_with(" <<") && !code[at..].starts_with(" <="));
            let name = name.and_then(|at| Some(at..at + code[at..].rfind('>')? + 1)).unwrap_or(0..0);
            [
                &line[..encoding.start],
                &blanks(&line[encoding]),
                &code[..name.start],
                &blanks(&code[name.clone()]),
                &code[name.end..],
            ]
            .concat()
        }
        _ => blanks(line),
    };
    text.split('\n').map(clean).collect::<Vec<_>>().join("\n")
}

/// None if there is no `asm` statement.
fn inline_assembly(text: &str) -> Option<Prepared<'static>> {
    let tokens = tokens_of(text);
    let mut out = vec![b' '; text.len()];
    let (mut definitions, mut found, mut at) = (Vec::new(), false, 0);
    while let Some(keyword) = tokens[at..].iter().position(|token| matches!(token.text, "asm" | "__asm" | "__asm__")) {
        at += keyword + 1;
        at += tokens[at..].iter().take_while(|qualifier| qualifier.kind == Kind::Word).count();
        if !is_at(&tokens, at, b'(') || tokens.get(at + 1).is_none_or(|first| first.kind != Kind::String) {
            continue;
        }
        let (open, inside) = (tokens[at].span.start as usize, parenthesized(&tokens[at..]));
        let (template, operands) =
            inside.split_at(inside.iter().position(|token| token.is(b':')).unwrap_or(inside.len()));
        out[open] = b'\n';
        for token in template {
            copy_template(token, &mut out);
        }
        let end = template.last().map_or(open, |last| last.span.end as usize);
        if let Some(after) = out.get_mut(end) {
            *after = b'\n';
        }
        let own = operand_registers(&String::from_utf8_lossy(&out[open..end]), operands);
        definitions.extend(own.into_iter().map(|definition| (open + 1, definition)));
        (found, at) = (true, at + 1 + inside.len());
    }
    if !found {
        return None;
    }
    let text = String::from_utf8(out).ok()?.into();
    Some(Prepared { text, dialect: Dialect::InlineC, definitions })
}

/// What is inside the parentheses that start `tokens`.
fn parenthesized<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
        depth == 0
    });
    &tokens[1..close.unwrap_or(tokens.len())]
}

/// Copies a string without its quotes and escapes. `%0` becomes the word `$0`, and `%[sum]` the word `$_sum_`.
fn copy_template(token: &Token<'_>, out: &mut [u8]) {
    let copy = &mut out[token.span.bytes()];
    copy.copy_from_slice(token.text.as_bytes());
    if token.kind != Kind::String {
        return;
    }
    let mut at = 0;
    while at < copy.len() {
        match &mut copy[at..] {
            [slash @ b'\\', letter @ ..0x80, ..] => {
                (*slash, *letter) = (b' ', if *letter == b'n' { b'\n' } else { b' ' })
            }
            [quote @ b'"', ..] => *quote = b' ',
            [percent @ b'%', next @ b'=', ..] => (*percent, *next) = (b'0', b'0'),
            [percent @ b'%', ..] => *percent = b'$',
            [bracket @ (b'[' | b']'), ..] => *bracket = b'_',
            _ => {}
        }
        at += 1;
    }
}

/// Gives each operand a register that the template does not name, and that cannot be in a duplex or a compound.
fn operand_registers(template: &str, operands: &[Token<'_>]) -> Vec<String> {
    /// As in C compilers.
    const MAX_OPERANDS: usize = 30;
    let template = template.to_ascii_lowercase();
    let free = |bank: char, numbers: Vec<u32>| {
        let names: Vec<String> = numbers.iter().map(|number| format!("{bank}{number}")).collect();
        let in_pair = |number: &u32| template.contains(&format!("{bank}{}:", number | 1));
        names
            .into_iter()
            .zip(numbers)
            .filter(|(name, number)| !template.contains(name) && !in_pair(number))
            .map(|found| found.0)
            .collect::<Vec<_>>()
    };
    let mut banks = [
        ('r', free('r', (8..16).chain(24..29).collect())),
        ('v', free('v', (10..32).collect())),
        ('q', free('q', (0..4).collect())),
    ];
    let constraints =
        (0..operands.len()).filter(|&at| operands[at].kind == Kind::String && is_at(operands, at + 1, b'('));
    let (mut chosen, mut definitions): (Vec<String>, Vec<String>) = Default::default();
    for (number, at) in constraints.take(MAX_OPERANDS).enumerate() {
        let constraint = operands[at].text.trim_matches(['"', '=', '+', '&', '%']);
        let bank = banks.iter_mut().find(|bank| constraint.len() == 1 && constraint.starts_with(bank.0));
        let tied = constraint.parse().ok().and_then(|other: usize| chosen.get(other).cloned());
        // A macro that stands for itself stays an unknown name.
        let register = tied.or_else(|| bank?.1.pop()).unwrap_or_else(|| format!("${number}"));
        definitions.push(format!("${number} {register}"));
        if let [.., name, close] = &operands[..at]
            && close.is(b']')
        {
            definitions.push(format!("$_{}_ {register}", name.text));
        }
        chosen.push(register);
    }
    definitions
}
