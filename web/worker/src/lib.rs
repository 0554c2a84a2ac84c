//! The exports of the compiler's WebAssembly modules, which web/js/worker.ts calls.
//!
//! Each takes one plain JavaScript value and gives one. A request that is not served throws a [`Refusal`].

mod plan;
mod run_line;
#[cfg(feature = "tools")]
mod runner;
mod session;
#[cfg(test)]
mod tests;
#[cfg(feature = "tools")]
mod tools;

use std::cell::RefCell;

use backlit_core::report::InputKind;
use backlit_core::{CompileOptions, OptionError, Target};
use backlit_views::{Query, module_for};
use js_sys::{Array, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use self::session::Session;

#[wasm_bindgen(raw_module = "./worker-imports")]
extern "C" {
    fn progressed(done: usize, total: usize);
    fn panicked(message: &str);
}

thread_local! {
    static SESSION: RefCell<Session> = RefCell::new(Session::new(progressed));
}

/// Two of the replies of web/js/messages.ts.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Refusal {
    /// The request makes no sense.
    Invalid { message: String },
    /// The request is for another module.
    Redirect { module: &'static str },
}

impl From<OptionError> for Refusal {
    fn from(error: OptionError) -> Refusal {
        Refusal::Invalid { message: error.to_string() }
    }
}

impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> JsValue {
        write(&refusal)
    }
}

/// Redirects an input that this module does not serve.
fn require_module(input: InputKind, target: Target) -> Result<(), Refusal> {
    let is_built_in =
        if input == InputKind::Asm { cfg!(feature = "checker") } else { !backlit_core::passes(target).is_empty() };
    if is_built_in { Ok(()) } else { Err(Refusal::Redirect { module: module_for(input, target) }) }
}

pub fn start() {
    std::panic::set_hook(Box::new(|panic| panicked(&panic.to_string())));
}

#[wasm_bindgen]
pub fn compile(argument: JsValue) -> Result<JsValue, Refusal> {
    let (source, options): (String, CompileOptions) = read(argument)?;
    require_module(backlit_core::input_kind(&source), backlit_core::target_for(&source, &options))?;
    Ok(write(&backlit_core::compile(&source, &options)?))
}

#[cfg(feature = "checker")]
#[wasm_bindgen]
pub fn check(argument: JsValue) -> Result<JsValue, Refusal> {
    let (source, options): (String, backlit_core::CheckOptions) = read(argument)?;
    Ok(write(&backlit_core::check(&source, &options)?))
}

#[wasm_bindgen]
pub fn answer(argument: JsValue) -> Result<Vec<u8>, Refusal> {
    let query = read_query(&argument)?;
    Ok(backlit_views::to_bytes(&SESSION.with_borrow_mut(|session| session.answer(&query))?))
}

/// The whole report behind a query, for the widget's event.
#[wasm_bindgen]
pub fn report(argument: JsValue) -> Result<JsValue, Refusal> {
    let query = read_query(&argument)?;
    Ok(write(&*SESSION.with_borrow_mut(|session| session.full_report(&query))?))
}

/// The facts about the instruction on a line of code.
#[cfg(any(feature = "checker", feature = "arm", feature = "amdgpu"))]
#[wasm_bindgen]
pub fn describe(argument: JsValue) -> Result<JsValue, Refusal> {
    let (line, cpu): (String, String) = read(argument)?;
    Ok(write(&backlit_core::instruction_facts(&line, &cpu)))
}

/// The text of a file, which for an ELF file is its disassembly.
#[wasm_bindgen]
pub fn decode(bytes: Vec<u8>) -> Result<String, Refusal> {
    if !bytes.starts_with(b"\x7fELF") {
        return Ok(backlit_core::decode(bytes));
    }
    #[cfg(feature = "tools")]
    return tools::assembly_of(&bytes);
    #[cfg(not(feature = "tools"))]
    Err(Refusal::Redirect { module: backlit_views::TOOLS })
}

/// From the bytes of a query, and what clang has made of its source.
fn read_query(argument: &JsValue) -> Result<Query, Refusal> {
    let (bytes, translation) = read_with_bytes(argument)?;
    let query = backlit_views::from_bytes(&bytes).map_err(|message| Refusal::Invalid { message })?;
    Ok(Query { translation, ..query })
}

fn read_with_bytes<T: DeserializeOwned>(argument: &JsValue) -> Result<(Vec<u8>, T), Refusal> {
    let pair: &Array = argument.unchecked_ref();
    Ok((pair.get(0).unchecked_into::<Uint8Array>().to_vec(), read(pair.get(1))?))
}

fn read<T: DeserializeOwned>(value: JsValue) -> Result<T, Refusal> {
    serde_wasm_bindgen::from_value(value)
        .map_err(|error| Refusal::Invalid { message: error.to_string().trim_start_matches("Error: ").to_owned() })
}

fn write(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).expect("plain data always converts")
}
