//! A target triple, such as `armv7a-none-linux-gnueabihf`.

use crate::diagnostics::Span;

/// The architecture comes first. The vendor, the system and the environment follow, and any of them may be left out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Triple {
    pub text: String,
    /// Where the input names it.
    pub span: Span,
}

impl Triple {
    pub fn arch(&self) -> &str {
        self.text.split('-').next().unwrap_or_default()
    }

    /// The GPU of an architecture such as `amdgpu9.42` or `amdgpu11.00`, which LLVM 23 brought.
    pub fn gpu(&self) -> Option<String> {
        let (major, minor) = self.arch().strip_prefix("amdgpu")?.split_once('.')?;
        (minor.len() == 2).then(|| format!("gfx{major}{minor}"))
    }

    /// The parts after the architecture, each without its version: `android24` gives `android`.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        let parts = self.text.split('-').skip(1).filter(|part| !part.is_empty());
        parts.map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.'))
    }

    pub fn has(&self, part: &str) -> bool {
        self.parts().any(|listed| listed == part)
    }
}
