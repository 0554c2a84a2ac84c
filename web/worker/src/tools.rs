//! The exports that only the module with the tools has.

use backlit_core::report::Severity;
use backlit_core::{CheckOptions, RunOptions, Simulation};
use js_sys::Date;
use wasm_bindgen::prelude::*;

use crate::runner::advance_until;
use crate::{Refusal, progressed, read, read_with_bytes, write};

/// A long run gives a sign of life this often.
const HEARTBEAT_MS: f64 = 500.0;

#[wasm_bindgen]
pub fn run(argument: JsValue) -> Result<JsValue, Refusal> {
    let (input, options): (_, RunOptions) = read_with_bytes(&argument)?;
    if options.check_passes {
        return Ok(write(&backlit_core::run(&input, &options)?));
    }
    let mut simulation = Simulation::new(&input, &options)?;
    while !advance_until(&mut simulation, u64::MAX, Date::now() + HEARTBEAT_MS) {
        progressed(0, 0);
    }
    Ok(write(&simulation.report()))
}

#[wasm_bindgen]
pub fn disassemble(argument: JsValue) -> Result<JsValue, Refusal> {
    let (input, options): (_, CheckOptions) = read_with_bytes(&argument)?;
    Ok(write(&backlit_core::disassemble(&input, &options)?))
}

#[wasm_bindgen]
pub fn pack(argument: JsValue) -> Result<JsValue, Refusal> {
    let (source, options): (String, CheckOptions) = read(argument)?;
    Ok(write(&backlit_core::pack(&source, &options)?))
}

/// An ELF file as the assembly that the page opens in its place.
pub fn assembly_of(file: &[u8]) -> Result<String, Refusal> {
    let mut options = CheckOptions::default();
    options.packets = false;
    let report = backlit_core::disassemble(file, &options)?;
    match report.diagnostics.into_iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
        Some(error) if report.output.is_empty() => Err(Refusal::Invalid { message: error.message }),
        _ => Ok(report.output),
    }
}
