//! What the fuzz targets share.

use backlit_core::report::InputKind;
use backlit_core::{CompileOptions, Target};
use libfuzzer_sys::Corpus;

/// Compiles with every check on, unless inline assembly could be to blame.
/// Inputs of another kind are not kept, so that a target stays with its reader.
pub fn compile(bytes: &[u8], kind: InputKind) -> Corpus {
    let mut options = CompileOptions::default();
    (options.remarks, options.packets, options.verify) = (true, true, !bytes.windows(3).any(|word| word == b"asm"));
    if kind == InputKind::Ir {
        options.target = Some(Target::ALL[bytes.len() % Target::ALL.len()]);
    }
    let report = backlit_core::compile(&backlit_core::decode(bytes.to_vec()), &options).unwrap();
    assert_eq!(report.diagnostics.iter().find(|diagnostic| diagnostic.code == "internal"), None);
    if report.input == kind { Corpus::Keep } else { Corpus::Reject }
}
