//! The names that one function refers to. Each function has its own, so that it can be compiled and cached alone.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::ir::TlsModel;

/// Something with an address that the assembler or linker knows.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// A piece of text that is carried through the passes unread. Equal texts have equal ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Text(u32);
entity_impl!(Text, "text");

/// How a symbol is written in MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SymbolKind {
    /// `@name`: a variable or function of the module.
    Global,
    /// `&name`: a support routine.
    External,
    /// `blockaddress(name)`, where the name is all that stands between the parentheses.
    BlockAddress,
    /// `<mcsymbol name>`
    Label,
}

/// What is known about a symbol.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SymbolData {
    pub kind: SymbolKind,
    /// Without sigil, quotes or escapes.
    pub name: Box<str>,
    /// Its spelling in assembly, where that is not `name`: `.L.str`, `"a b"`.
    pub label: Option<Box<str>>,
    /// In bytes; 1 where nothing is known.
    pub align: u32,
    pub is_function: bool,
    pub is_thread_local: bool,
    /// How to reach a thread-local variable.
    pub tls_model: Option<TlsModel>,
    /// Whether it is sure to lie in the same executable or shared library. If not, position-independent code reaches
    /// it through the GOT or the PLT.
    pub is_dso_local: bool,
}

impl SymbolData {
    pub fn new(kind: SymbolKind, name: &str) -> SymbolData {
        SymbolData {
            kind,
            name: name.into(),
            label: None,
            align: 1,
            is_function: false,
            is_thread_local: false,
            tls_model: None,
            is_dso_local: matches!(kind, SymbolKind::BlockAddress | SymbolKind::Label),
        }
    }

    /// Its spelling in assembly.
    pub fn label(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }
}

/// The symbols and texts of one function.
#[derive(Clone, Debug, Default)]
pub(crate) struct Symbols {
    symbols: PrimaryMap<Symbol, SymbolData>,
    by_name: FxHashMap<(SymbolKind, Text), Symbol>,
    texts: PrimaryMap<Text, Box<str>>,
    by_text: FxHashMap<Box<str>, Text>,
    target_flags: Vec<Text>,
}

impl Symbols {
    /// The symbol of this kind and name. A new one starts with nothing known about it.
    pub fn intern(&mut self, kind: SymbolKind, name: &str) -> Symbol {
        let key = (kind, self.intern_text(name));
        *self.by_name.entry(key).or_insert_with(|| self.symbols.push(SymbolData::new(kind, name)))
    }

    pub fn has_thread_locals(&self) -> bool {
        self.symbols.values().any(|symbol| symbol.tls_model.is_some())
    }

    pub fn intern_text(&mut self, text: &str) -> Text {
        if let Some(&known) = self.by_text.get(text) {
            return known;
        }
        let id = self.texts.push(text.into());
        self.by_text.insert(text.into(), id);
        id
    }

    pub fn text(&self, text: Text) -> &str {
        &self.texts[text]
    }

    /// The number for [`Address::flags`](super::Address) that stands for `target-flags(flags)`, if one is left.
    pub fn intern_target_flags(&mut self, flags: &str) -> Option<u8> {
        let text = self.intern_text(flags);
        let position = self.target_flags.iter().position(|&known| known == text).unwrap_or(self.target_flags.len());
        let number = u8::try_from(position + 1).ok()?;
        if position == self.target_flags.len() {
            self.target_flags.push(text);
        }
        Some(number)
    }

    /// What stands inside `target-flags(...)`; empty for 0.
    pub fn target_flags(&self, number: u8) -> &str {
        number.checked_sub(1).map_or("", |position| self.text(self.target_flags[usize::from(position)]))
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = SymbolData;

    fn index(&self, symbol: Symbol) -> &SymbolData {
        &self.symbols[symbol]
    }
}

impl std::ops::IndexMut<Symbol> for Symbols {
    fn index_mut(&mut self, symbol: Symbol) -> &mut SymbolData {
        &mut self.symbols[symbol]
    }
}
