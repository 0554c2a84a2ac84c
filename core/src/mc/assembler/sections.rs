//! The directives that choose a section.

use super::cursor::Cursor;
use super::{Assembler, Code, Contents};
use crate::diagnostics::Diagnostic;
use crate::mc::section::{Group, standard_properties};
use crate::mc::{Section, SectionFlags, SectionType};

impl<C: Code> Assembler<C> {
    /// False if `name` is not such a directive.
    pub(super) fn section_directive(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Result<bool, Diagnostic> {
        let (current, previous) = self.current;
        self.current = match name {
            "text" | "data" | "bss" | "rodata" | "tdata" | "tbss" => {
                (self.section_number(Section::standard(&format!(".{name}"))), current)
            }
            "section" | "pushsection" => {
                let section = self.read_section(cursor)?;
                if name == "pushsection" {
                    self.section_stack.push(self.current);
                }
                (self.section_number(section), current)
            }
            "popsection" => self.section_stack.pop().ok_or_else(|| cursor.error("no `.pushsection` is open"))?,
            "previous" => (previous, current),
            _ => return Ok(false),
        };
        Ok(true)
    }

    /// The first mention of a section settles its flags and type.
    pub(super) fn section_number(&mut self, section: Section) -> usize {
        let key = (section.name.clone(), section.group.as_ref().map(|group| group.name.clone()), section.unique);
        *self.section_numbers.entry(key).or_insert_with(|| {
            self.sections.push(Contents { section, align: 1, fragments: Vec::new(), ends_in_label: false });
            self.sections.len() - 1
        })
    }

    /// `name, "flags", @type, entry size, group, comdat, unique, number`
    fn read_section(&mut self, cursor: &mut Cursor<'_>) -> Result<Section, Diagnostic> {
        let name = match cursor.rest.starts_with('"') {
            true => cursor.name()?,
            false => cursor.take_while(|letter| letter != ',' && !letter.is_whitespace()).into(),
        };
        if name.is_empty() {
            return Err(cursor.expected("the name of a section"));
        }
        let mut section = by_name(&name);
        if !cursor.eat(",") {
            return Ok(section);
        }
        let letters = cursor.string()?;
        for &letter in &letters {
            section.flags |= match letter {
                b'a' => SectionFlags::ALLOC,
                b'w' => SectionFlags::WRITE,
                b'x' => SectionFlags::EXECUTE,
                b'T' => SectionFlags::TLS,
                b'R' => SectionFlags::RETAIN,
                b'y' => SectionFlags::PURE_CODE,
                // Equal constants are not merged, and small data is told by the name of its section.
                b'M' | b'S' | b's' | b'G' => SectionFlags::empty(),
                _ => return Err(unsupported(cursor, format!("the flag `{}`", letter.escape_ascii()))),
            };
        }
        if !cursor.eat(",") {
            return Ok(section);
        }
        cursor.take_while(|letter| letter == '@' || letter == '%');
        section.ty = match &*cursor.name()? {
            "progbits" => SectionType::ProgBits,
            "nobits" => SectionType::NoBits,
            "note" => SectionType::Note,
            "init_array" => SectionType::InitArray,
            "fini_array" => SectionType::FiniArray,
            "preinit_array" => SectionType::PreinitArray,
            other => return Err(unsupported(cursor, format!("the type `{other}`"))),
        };
        if letters.contains(&b'M') {
            cursor.comma()?;
            self.read_number(cursor)?;
        }
        if letters.contains(&b'G') {
            cursor.comma()?;
            let name = cursor.name()?.into_owned();
            section.group = Some(Group { name, is_comdat: eat_option(cursor, "comdat") });
        }
        if eat_option(cursor, "unique") {
            cursor.comma()?;
            section.unique = Some(self.read_number(cursor)? as u32);
        }
        Ok(section)
    }
}

fn eat_option(cursor: &mut Cursor<'_>, word: &str) -> bool {
    let mut ahead = cursor.clone();
    let found = ahead.eat(",") && ahead.word() == word;
    if found {
        *cursor = ahead;
    }
    found
}

fn unsupported(cursor: &Cursor<'_>, what: String) -> Diagnostic {
    Diagnostic::error("unsupported", cursor.span, format!("cannot assemble a section with {what}"))
}

/// A section with the flags and the type that its name implies.
fn by_name(name: &str) -> Section {
    let family = name.strip_prefix('.').and_then(|rest| rest.split('.').next());
    let (flags, ty) = match family {
        Some("note") => (SectionFlags::empty(), SectionType::Note),
        Some("rodata") => (SectionFlags::ALLOC, SectionType::ProgBits),
        Some("sdata") => (SectionFlags::ALLOC | SectionFlags::WRITE, SectionType::ProgBits),
        Some("init" | "fini") => (SectionFlags::ALLOC | SectionFlags::EXECUTE, SectionType::ProgBits),
        _ => standard_properties(name).unwrap_or((SectionFlags::empty(), SectionType::ProgBits)),
    };
    Section::new(name, flags, ty)
}
