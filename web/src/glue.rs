//! The calls into web/js/interface-imports.ts.

use backlit_views::{Answer, Query};
use js_sys::{Array, Function, Promise, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{Element, Storage};
use yew::Callback;

#[wasm_bindgen(raw_module = "./interface-imports")]
extern "C" {
    #[derive(Clone, PartialEq)]
    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, readonly: bool, on_edit: &JsValue, on_point: &JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub fn load(this: &Editor, source: &str);
    #[wasm_bindgen(method, js_name = setTokenizer)]
    pub fn set_tokenizer(this: &Editor, tokenize: &JsValue);
    #[wasm_bindgen(method, js_name = setDiagnostics)]
    pub fn set_diagnostics(this: &Editor, diagnostics: &JsValue);
    #[wasm_bindgen(method, js_name = applyFix)]
    pub fn apply_fix(this: &Editor, fix: &JsValue);
    #[wasm_bindgen(method)]
    pub fn rewrite(this: &Editor, source: &str);
    #[wasm_bindgen(method)]
    pub fn light(this: &Editor, line: u32, reveal: bool);
    #[wasm_bindgen(method)]
    pub fn select(this: &Editor, range: &JsValue);
    #[wasm_bindgen(method)]
    pub fn focus(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);

    #[wasm_bindgen(js_name = submitJob)]
    fn submit_job(
        method: &str,
        argument: &JsValue,
        module: &str,
        result: &JsValue,
        failure: &JsValue,
        progress: &JsValue,
        clang_request: &JsValue,
    ) -> Function;
    #[wasm_bindgen(js_name = hasClang)]
    pub fn has_clang() -> bool;
    /// Whether the site has clang, and the user has agreed to its download.
    #[wasm_bindgen(js_name = mayFetchClang)]
    pub fn may_fetch_clang() -> bool;
    #[wasm_bindgen(js_name = allowClang)]
    pub fn allow_clang();
    #[wasm_bindgen(js_name = likelyModule)]
    pub fn likely_module(source: &str, target: Option<&str>, cpu: Option<&str>) -> String;
    /// Gives the text of a file, or else a message.
    pub fn decode(bytes: &Uint8Array) -> Promise;
    #[wasm_bindgen(js_name = siteUrl)]
    pub fn site_url(file: &str) -> String;
    #[wasm_bindgen(catch, js_name = storeJson)]
    pub fn store_json(storage: &Storage, key: &str, value: &JsValue) -> Result<(), JsValue>;
    /// Gives `null` for a key that is not there.
    #[wasm_bindgen(catch, js_name = loadJson)]
    pub fn load_json(storage: &Storage, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = copyText)]
    pub fn copy_text(text: &str) -> Promise;
    #[wasm_bindgen(js_name = saveFile)]
    pub fn save_file(name: &str, text: &str);
}

/// A call of an export of web/worker/src/lib.rs. Dropping it cancels it.
pub struct Job {
    cancel: Function,
    _on_result: Closure<dyn Fn(JsValue)>,
    _on_failure: Closure<dyn Fn(String)>,
    _on_progress: Closure<dyn Fn(u32, u32, bool)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Progress {
    /// Of the functions, or of the bytes of clang. `total` is 0 while it is not known.
    pub done: u32,
    pub total: u32,
    pub is_download: bool,
}

impl Job {
    /// `module` is the one that is asked first.
    pub fn start(method: &str, argument: &JsValue, module: &str, done: Callback<Result<JsValue, String>>) -> Job {
        Job::submit(method, [argument, &JsValue::NULL], module, done, Callback::noop())
    }

    /// The same for a query, which goes through clang first if it has to.
    pub fn ask(
        method: &str,
        query: &Query,
        module: &str,
        done: Callback<Result<JsValue, String>>,
        progress: Callback<Progress>,
    ) -> Job {
        let argument = Array::of1(&Uint8Array::from(&backlit_views::to_bytes(query)[..]));
        Job::submit(method, [&argument, &to_js(&query.clang_request())], module, done, progress)
    }

    fn submit(
        method: &str,
        [argument, clang_request]: [&JsValue; 2],
        module: &str,
        done: Callback<Result<JsValue, String>>,
        progress: Callback<Progress>,
    ) -> Job {
        let failed = done.clone();
        let on_result = Closure::new(move |value| done.emit(Ok(value)));
        let on_failure = Closure::new(move |message| failed.emit(Err(message)));
        let on_progress =
            Closure::new(move |done, total, is_download| progress.emit(Progress { done, total, is_download }));
        let cancel = submit_job(
            method,
            argument,
            module,
            on_result.as_ref(),
            on_failure.as_ref(),
            on_progress.as_ref(),
            clang_request,
        );
        Job { cancel, _on_result: on_result, _on_failure: on_failure, _on_progress: on_progress }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.cancel.call0(&JsValue::NULL);
    }
}

/// From the result of the job `answer`.
pub fn read_answer(bytes: JsValue) -> Result<Answer, String> {
    backlit_views::from_bytes(&bytes.unchecked_into::<Uint8Array>().to_vec())
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).expect("plain data always converts")
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T, String> {
    serde_wasm_bindgen::from_value(value).map_err(|error| error.to_string())
}

pub fn to_json(value: &impl Serialize) -> String {
    js_sys::JSON::stringify(&to_js(value)).map(String::from).unwrap_or_default()
}

pub fn from_json<T: DeserializeOwned>(json: &str) -> Option<T> {
    from_js(js_sys::JSON::parse(json).ok()?).ok()
}
