#![no_main]

use backlit_core::report::InputKind;
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus { backlit_fuzz::compile(bytes, InputKind::Asm) });
