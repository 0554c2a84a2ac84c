//! Tells the language of a text from its first line that could be in only one.

use super::code_lines;
use crate::diagnostics::{Diagnostic, Span};
use crate::report::InputKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Language {
    Ours(InputKind),
    /// With the line that shows it.
    Other(Other, Span),
    /// Nothing but blanks and comments.
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Other {
    C,
    Rust,
    Assembly,
    Unknown,
}

const WHAT_IS_READ: &str = "Backlit reads LLVM IR, LLVM MIR and Hexagon assembly";

impl Other {
    pub fn refusal(self, span: Span) -> Diagnostic {
        let (message, help) = match self {
            Other::C => (
                "this is C or C++, which clang must read first",
                "name the file `.c` or `.cpp`, or make IR from it: `clang --target=hexagon -O2 -S -emit-llvm -o - FILE`",
            ),
            Other::Rust => (
                "this is Rust, which is not an input",
                "make IR from it: `rustc -O --crate-type=lib --emit=llvm-ir FILE`",
            ),
            Other::Assembly => (
                "this is assembly, but not Hexagon's",
                "for ARM and AMDGPU give the IR that it was made from: `clang -O2 -S -emit-llvm -o - FILE`",
            ),
            Other::Unknown => (
                "cannot tell what kind of input this is",
                "give a whole function, from its `define` or its `bb.0:`, or a packet such as `{ r0 = #1 }`",
            ),
        };
        Diagnostic::error("unknown-input", span, message).with_note(WHAT_IS_READ).help(help)
    }
}

/// Bytes that are not UTF-8 have become U+FFFD by now.
pub(super) fn refuse_binary(source: &str) -> Option<Diagnostic> {
    let (what, command) = match source.as_bytes() {
        _ if source.starts_with("BC\u{fffd}") || source.starts_with("\u{fffd}\u{fffd}\u{17}\u{b}") => {
            ("LLVM bitcode", "llvm-dis -o - FILE")
        }
        [0x7f, b'E', b'L', b'F', ..] => ("an object file", "backlit disassemble FILE"),
        _ if source.starts_with("!<arch>\n") => ("an archive of object files", "llvm-objdump -d FILE"),
        bytes if bytes[..bytes.len().min(1024)].contains(&0) => {
            return Some(Diagnostic::error("unknown-input", Span::NONE, "this is not text").with_note(WHAT_IS_READ));
        }
        _ => return None,
    };
    let diagnostic = Diagnostic::error("unknown-input", Span::NONE, format!("this is {what}, not text"));
    Some(diagnostic.with_note(WHAT_IS_READ).help(format!("make text from it: `{command}`")))
}

pub(super) fn of(text: &str) -> Language {
    let (mut guess, mut has_include) = (Language::Empty, false);
    // An assembly file may keep C under any conditional, so that counts only if no assembly follows.
    let mut conditional_code = None;
    let mut lines = code_lines(text);
    while let Some(line) = lines.next() {
        let code = line.text;
        if code.starts_with("# Machine code for function") {
            return Language::Ours(InputKind::Mir);
        }
        has_include |= code.starts_with("#include");
        if code.starts_with([';', '#']) || code == "{" && conditional_code.is_some() {
            continue;
        }
        match language_of_line(code) {
            Some(Ok(kind)) => return Language::Ours(kind),
            Some(Err(other)) if lines.depth > 0 => {
                conditional_code.get_or_insert((other, line.span()));
                lines.skip_branch();
            }
            Some(Err(other)) => return foreign(text, conditional_code.unwrap_or((other, line.span()))),
            None if is_directive(code) || code == "nop" || is_labelled_hexagon(code) => {
                guess = Language::Ours(InputKind::Asm)
            }
            None if guess == Language::Empty => guess = Language::Other(Other::Unknown, line.span()),
            None => {}
        }
    }
    match conditional_code {
        Some(found) if guess != Language::Ours(InputKind::Asm) => foreign(text, found),
        // All of its code is in other files, and only assembly can include any.
        None if has_include && guess == Language::Empty => Language::Ours(InputKind::Asm),
        _ => guess,
    }
}

fn foreign(text: &str, (other, span): (Other, Span)) -> Language {
    if other == Other::C && has_inline_packets(text) {
        return Language::Ours(InputKind::Asm);
    }
    Language::Other(other, span)
}

#[rustfmt::skip]
const C_WORDS: &[&str] = &[
    "int", "void", "char", "short", "long", "unsigned", "signed", "float", "double", "bool", "auto", "size_t", "static",
    "const", "extern", "inline", "struct", "class", "enum", "union", "typedef", "template", "namespace", "using",
    "kernel", "__kernel", "__global__", "__attribute__", "asm", "__asm", "__asm__",
];

#[rustfmt::skip]
const HEXAGON_WORDS: &[&str] = &[
    "jump", "jumpr", "callr", "allocframe", "deallocframe", "dealloc_return", "loop0", "loop1", "trap0", "immext",
    "dcfetch", "dczeroa", "barrier", "vmem", "vmemu", "memb", "memh", "memw", "memd",
];

#[rustfmt::skip]
const OTHER_MNEMONICS: &[&str] = &[
    "mov", "movs", "movw", "movq", "movl", "ldr", "str", "stp", "push", "pushq", "pop", "bx", "bl", "add", "adds", "addi",
    "sub", "subs", "cmp", "lea", "leal", "leaq", "xor", "xorl", "vldr", "retq",
];

fn language_of_line(line: &str) -> Option<Result<InputKind, Other>> {
    let word_end = line.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(line.len());
    let (word, rest) = (&line[..word_end], line[word_end..].trim_start());
    let is_code = line.contains(['(', ';', '{', '<']);
    let is_label = rest.starts_with(':');
    Some(match word {
        _ if is_mir(line, word, rest) => Ok(InputKind::Mir),
        "define" | "declare" if line.contains(['@', '(']) => Ok(InputKind::Ir),
        "target" | "source_filename" | "attributes" if line.contains('=') => Ok(InputKind::Ir),
        "module" if rest.starts_with("asm") => Ok(InputKind::Ir),
        "" if line.starts_with(['%', '@', '!', '$']) && line.contains(" = ") && !line.starts_with("@ ") => {
            Ok(InputKind::Ir)
        }
        "" if is_global_without_blanks(line) => Ok(InputKind::Ir),
        "fn" | "pub" | "use" | "impl" if is_code && !is_label => Err(Other::Rust),
        _ if (C_WORDS.contains(&word) || word.ends_with("_t")) && is_code && !is_label => Err(Other::C),
        _ if is_hexagon(line) => Ok(InputKind::Asm),
        _ if line.contains("file format ") || line.starts_with(".amdgcn_target") || line.starts_with(".syntax") => {
            Err(Other::Assembly)
        }
        _ if is_other_assembly(line, word, rest) => Err(Other::Assembly),
        _ => return None,
    })
}

fn is_mir(line: &str, word: &str, rest: &str) -> bool {
    let is_block = word == "bb" && rest.strip_prefix('.').is_some_and(|number| number.starts_with(char::is_numeric));
    let is_field = matches!(word, "name" | "body")
        && rest.strip_prefix(':').is_some_and(|value| !value.trim().is_empty() && !value.contains(['{', '=']));
    // IR's opcodes are in lower case.
    let is_instruction = line.starts_with(['%', '$'])
        && line.split_once(" = ").is_some_and(|(result, operation)| {
            let opcode = operation.split(' ').next().unwrap_or("");
            !result.contains('"')
                && (result.contains(':') || opcode.contains(|letter: char| letter.is_ascii_uppercase()))
        });
    line.starts_with("--- |") || is_block || is_field || is_instruction
}

fn is_global_without_blanks(line: &str) -> bool {
    let Some((name, definition)) = line.strip_prefix('@').and_then(|line| line.split_once('=')) else { return false };
    !name.trim_end().contains(' ') && definition.split(' ').any(|word| matches!(word, "global" | "constant"))
}

/// This is only a guess, since a field of MIR can look the same.
fn is_labelled_hexagon(line: &str) -> bool {
    line.split_once(':').is_some_and(|(label, code)| !label.contains(' ') && is_hexagon(code.trim_start()))
}

fn is_hexagon(line: &str) -> bool {
    let is_register = |word: &str| {
        let number = word.strip_prefix(['r', 'R', 'p', 'P', 'v', 'V', 'q', 'Q', 'c', 'm']).unwrap_or("");
        (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
            || matches!(word, "sp" | "fp" | "lr" | "usr")
    };
    let code = line.split("//").next().unwrap_or(line);
    let mut words = code.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let first = words.clone().next().unwrap_or("");
    // ARM's `ldr r0, =symbol` has a comma before its `=`.
    let assigns = code.split_once('=').is_some_and(|(left, _)| !left.contains(',') && words.any(is_register));
    code.starts_with('{') && !code.starts_with("{\"")
        || assigns
        || code.contains("elf32-hexagon")
        || HEXAGON_WORDS.iter().any(|word| word.eq_ignore_ascii_case(first))
        || (first == "if"
            && code.contains("jump")
            && code.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_register))
        || (first == "call" && code.split_whitespace().count() == 2)
}

fn is_other_assembly(line: &str, word: &str, rest: &str) -> bool {
    let is_amdgpu = ["s_", "v_", "ds_", "global_", "buffer_"].iter().any(|prefix| word.starts_with(prefix))
        && !rest.starts_with([':', '=']);
    let has_operands = line.contains([',', '{']) || rest.len() <= 4;
    (is_amdgpu || OTHER_MNEMONICS.contains(&word) && !rest.starts_with([':', '('])) && has_operands
}

fn is_directive(line: &str) -> bool {
    line.strip_prefix('.').is_some_and(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()))
}

/// Whether C code has an `asm` statement that looks like Hexagon's.
fn has_inline_packets(text: &str) -> bool {
    let statements =
        text.split("asm").skip(1).filter(|rest| rest.split('(').next().is_some_and(|words| words.len() < 32));
    statements.filter_map(|rest| rest.split('"').nth(1)).any(|template| template.contains(['{', '=']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terse_lines_are_recognised() {
        assert_eq!(of("1: { if (p0) jump 1b }"), Language::Ours(InputKind::Asm));
        assert_eq!(of("again:jump again"), Language::Ours(InputKind::Asm));
        assert_eq!(of("@a=internal global i32 0"), Language::Ours(InputKind::Ir));
        assert_eq!(of("frameInfo: {}\nbody: |\n  bb.0:"), Language::Ours(InputKind::Mir));
    }
}
