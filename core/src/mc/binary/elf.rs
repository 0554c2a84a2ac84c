//! Reads the sections, symbols and relocations of a 32-bit ELF file. Each error is a whole message.

use object::elf::{self, FileHeader32, SectionHeader32};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex};
use rustc_hash::FxHashSet;

use super::{Binary, Contents, Place, Relocation, Symbol};
use crate::mc::section::Group;
use crate::mc::{Section, SectionFlags, SectionType};

type Header = FileHeader32<LE>;

/// The parts of a file can point at the same bytes again and again. This bounds what is read for each of its bytes.
const MAX_REUSE: usize = 64;

fn damaged(error: impl ToString) -> String {
    let how = error.to_string();
    let (first, rest) = how.split_at(how.ceil_char_boundary(1));
    format!("the ELF file is damaged: {}{rest}", first.to_lowercase())
}

struct Reader<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    binary: Binary<'a>,
    /// For each section of the file, its index in `binary`.
    kept: Vec<Option<usize>>,
    budget: usize,
}

pub(super) fn read(bytes: &[u8]) -> Result<Binary<'_>, String> {
    if bytes.get(4) == Some(&elf::ELFCLASS64) || bytes.get(5) == Some(&elf::ELFDATA2MSB) {
        return Err("only 32-bit little-endian ELF files can be read".to_owned());
    }
    let header = Header::parse(bytes).map_err(damaged)?;
    let table = header.sections(LE, bytes).map_err(damaged)?;
    let mut symbols = table.symbols(LE, bytes, elf::SHT_SYMTAB).map_err(damaged)?;
    if symbols.is_empty() {
        symbols = table.symbols(LE, bytes, elf::SHT_DYNSYM).map_err(damaged)?;
    }
    let binary = Binary {
        header: Some((header.e_machine(LE), header.e_flags(LE))),
        is_linked: header.e_type(LE) != elf::ET_REL,
        ..Binary::default()
    };
    let budget = bytes.len().saturating_mul(MAX_REUSE);
    let mut reader = Reader { bytes, table, symbols, binary, kept: vec![None; table.len()], budget };
    if table.is_empty() {
        reader.read_segments(header)?;
    }
    reader.read_sections()?;
    reader.read_symbols()?;
    for section in table.iter() {
        reader.read_group(section)?;
        reader.read_relocations(section)?;
    }
    // Sections of one name must stay apart.
    let mut seen = FxHashSet::default();
    for (number, Contents { section, relocations, .. }) in (0..).zip(&mut reader.binary.sections) {
        relocations.sort_by_key(|relocation| relocation.offset);
        if !seen.insert((section.name.clone(), section.group.as_ref().map(|group| group.name.clone()))) {
            section.unique = Some(number);
        }
    }
    Ok(reader.binary)
}

impl<'a> Reader<'a> {
    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.budget = self.budget.checked_sub(bytes).ok_or_else(|| damaged("its parts overlap"))?;
        Ok(())
    }

    fn name(&mut self, name: object::Result<&[u8]>) -> Result<String, String> {
        let name = name.map_err(damaged)?;
        self.spend(name.len())?;
        Ok(String::from_utf8_lossy(name).into_owned())
    }

    /// Bytes of code or data count double, so that they may be there only about once.
    fn spend_on_contents(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.spend(bytes.len().saturating_mul(MAX_REUSE / 2))
    }

    /// A file without sections has its code in segments.
    fn read_segments(&mut self, header: &Header) -> Result<(), String> {
        for segment in header.program_headers(LE, self.bytes).map_err(damaged)? {
            if segment.p_type(LE) == elf::PT_LOAD && segment.p_flags(LE) & elf::PF_X != 0 {
                let bytes = segment.data(LE, self.bytes).map_err(|()| damaged("a segment lies outside it"))?;
                self.spend_on_contents(bytes)?;
                self.binary.sections.push(Contents::of_code(segment.p_vaddr(LE), bytes.into()));
            }
        }
        Ok(())
    }

    fn read_sections(&mut self) -> Result<(), String> {
        use SectionType::*;
        let mut headers: Vec<_> = self.table.iter().enumerate().collect();
        if self.binary.is_linked {
            headers.sort_by_key(|(_, header)| header.sh_addr(LE));
        }
        for (index, header) in headers {
            let (name, size) = (self.name(self.table.section_name(LE, header))?, header.sh_size(LE));
            let set = SectionFlags::ELF.iter().filter(|(_, bit)| header.sh_flags(LE) & bit != 0);
            let flags: SectionFlags = set.map(|&(flag, _)| flag).collect();
            let types = [ProgBits, NoBits, Note, InitArray, FiniArray, PreinitArray];
            let Some(ty) = types.into_iter().find(|ty| ty.elf() == header.sh_type(LE)) else { continue };
            if !flags.contains(SectionFlags::ALLOC) && size > 0 {
                self.binary.left_out.push(name);
                continue;
            }
            let bytes = header.data(LE, self.bytes).map_err(damaged)?;
            self.spend_on_contents(bytes)?;
            self.kept[index] = Some(self.binary.sections.len());
            self.binary.sections.push(Contents {
                section: Section::new(&name, flags, ty),
                address: if self.binary.is_linked { header.sh_addr(LE) } else { 0 },
                align: header.sh_addralign(LE).max(1),
                bytes: bytes.into(),
                size,
                relocations: Vec::new(),
            });
        }
        Ok(())
    }

    fn read_symbols(&mut self) -> Result<(), String> {
        for (index, symbol) in self.symbols.iter().enumerate() {
            let (value, ty) = (symbol.st_value(LE), symbol.st_type());
            let section = self.symbols.symbol_section(LE, symbol, SymbolIndex(index)).map_err(damaged)?;
            let place = match (symbol.st_shndx(LE), section.and_then(|section| *self.kept.get(section.0)?)) {
                // In a linked file, the value of a thread's variable is no address.
                (_, Some(_)) if self.binary.is_linked && ty == elf::STT_TLS => Place::Elsewhere,
                (_, Some(at)) => Place::InSection(at, value.wrapping_sub(self.binary.sections[at].address)),
                (elf::SHN_UNDEF, _) => Place::Undefined,
                (elf::SHN_ABS, _) => Place::Absolute(value),
                // Hexagon has five more numbers for small common symbols.
                (elf::SHN_COMMON | 0xff00..=0xff04, _) => Place::Common { align: value },
                _ => Place::Elsewhere,
            };
            let name = self.name(self.symbols.symbol_name(LE, symbol))?;
            let (size, binding, visibility) = (symbol.st_size(LE), symbol.st_bind(), symbol.st_visibility());
            self.binary.symbols.push(Symbol { name, place, size, binding, ty, visibility });
        }
        Ok(())
    }

    fn read_group(&mut self, header: &SectionHeader32<LE>) -> Result<(), String> {
        let Some((flags, members)) = header.group(LE, self.bytes).map_err(damaged)? else { return Ok(()) };
        for member in members {
            let symbol = self.binary.symbols.get(header.sh_info(LE) as usize);
            let name = symbol.ok_or_else(|| damaged("a group has no name"))?.name.clone();
            self.spend(4 + name.len())?;
            if let Some(&Some(at)) = self.kept.get(member.get(LE) as usize) {
                self.binary.sections[at].section.group = Some(Group { name, is_comdat: flags & elf::GRP_COMDAT != 0 });
            }
        }
        Ok(())
    }

    fn read_relocations(&mut self, header: &SectionHeader32<LE>) -> Result<(), String> {
        let target = self.kept.get(header.sh_info(LE) as usize).copied().flatten();
        let (Some(target), false) = (target, self.binary.is_linked) else { return Ok(()) };
        if header.sh_type(LE) == elf::SHT_REL {
            return Err("relocations without addends cannot be read".to_owned());
        }
        let Some((entries, _)) = header.rela(LE, self.bytes).map_err(damaged)? else { return Ok(()) };
        for entry in entries {
            let (offset, kind, symbol) = (entry.r_offset(LE), entry.r_type(LE), entry.r_sym(LE) as usize);
            let named = self.binary.symbols.get(symbol).ok_or_else(|| damaged("a relocation has no symbol"))?;
            self.spend(size_of_val(entry) + named.name.len() / 4)?;
            if offset as usize >= self.binary.sections[target].bytes.len() {
                return Err(damaged("a relocation lies outside its section"));
            }
            self.binary.sections[target].relocations.push(Relocation {
                offset,
                kind,
                symbol,
                addend: entry.r_addend(LE),
            });
        }
        Ok(())
    }
}
