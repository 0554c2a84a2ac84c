//! The exports of the compiler's WebAssembly module, which web/js/worker.ts calls.
//!
//! Each takes one plain JavaScript value and gives one. A wrong request is refused by throwing a string.

use std::cell::RefCell;

use backlit_core::{CheckOptions, CompileOptions, Stages};
use backlit_worker::{Query, Session};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./worker-imports")]
extern "C" {
    fn progressed(done: usize, total: usize);
    fn panicked(message: &str);
}

thread_local! {
    static SESSION: RefCell<Session> = RefCell::new(Session::new(progressed));
}

fn main() {
    std::panic::set_hook(Box::new(|panic| panicked(&panic.to_string())));
}

#[wasm_bindgen]
pub fn compile(argument: JsValue) -> Result<JsValue, String> {
    let (source, options): (String, CompileOptions) = read(argument)?;
    write(&backlit_core::compile(&source, &options).map_err(|error| error.to_string())?)
}

#[wasm_bindgen]
pub fn check(argument: JsValue) -> Result<JsValue, String> {
    let (source, options): (String, CheckOptions) = read(argument)?;
    write(&backlit_core::check(&source, &options).map_err(|error| error.to_string())?)
}

#[wasm_bindgen]
pub fn answer(argument: JsValue) -> Result<JsValue, String> {
    let query: Query = read(argument)?;
    write(&SESSION.with_borrow_mut(|session| session.answer(&query)).map_err(|error| error.to_string())?)
}

/// The whole report behind a query, for the widget's event.
#[wasm_bindgen]
pub fn report(argument: JsValue) -> Result<JsValue, String> {
    let Query { source, settings, .. } = read(argument)?;
    let report = SESSION.with_borrow_mut(|session| session.report(&source, &settings, Stages::All));
    write(&*report.map_err(|error| error.to_string())?)
}

/// The facts about the instruction on a line of code.
#[wasm_bindgen]
pub fn describe(argument: JsValue) -> Result<JsValue, String> {
    let (line, cpu): (String, String) = read(argument)?;
    write(&backlit_core::instruction_facts(&line, &cpu))
}

/// The text of a file.
#[wasm_bindgen]
pub fn decode(bytes: Vec<u8>) -> String {
    backlit_core::decode(bytes)
}

fn read<T: DeserializeOwned>(value: JsValue) -> Result<T, String> {
    serde_wasm_bindgen::from_value(value).map_err(|error| error.to_string().trim_start_matches("Error: ").to_owned())
}

fn write(value: &impl Serialize) -> Result<JsValue, String> {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).map_err(|error| error.to_string())
}
