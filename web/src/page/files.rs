//! Opening a file, by the button or by dropping it anywhere.

use gloo::events::{EventListener, EventListenerOptions};
use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use web_sys::{File, HtmlInputElement};
use yew::prelude::*;

use crate::glue::Job;

const MOST_MEGABYTES: u32 = 64;

#[derive(PartialEq, Properties)]
pub struct Props {
    /// Gets the text, or why there is none.
    pub onread: Callback<Result<String, String>>,
}

#[component]
pub fn OpenFile(Props { onread }: &Props) -> Html {
    let decoding = use_mut_ref(|| None);
    let read = use_callback(onread.clone(), move |file: File, onread| {
        let (name, decoding) = (file.name(), decoding.clone());
        let onread = onread
            .reform(move |outcome: Result<_, String>| outcome.map_err(|why| format!("Cannot open `{name}`: {why}")));
        if file.size() > f64::from(MOST_MEGABYTES << 20) {
            return onread.emit(Err(format!("it is larger than {MOST_MEGABYTES} MB")));
        }
        yew::platform::spawn_local(async move {
            let Ok(bytes) = file.array_buffer().await else { return onread.emit(Err("it cannot be read".into())) };
            let decoded = onread.reform(|outcome: Result<_, _>| outcome.and_then(crate::glue::from_js));
            decoding.replace(Some(Job::start("decode", &Uint8Array::new(&bytes), decoded, Callback::noop())));
        });
    });
    use_effect_with(read.clone(), |read| {
        let listeners = ["dragover", "drop"].map(|kind| {
            let read = read.clone();
            EventListener::new_with_options(
                &gloo::utils::window(),
                kind,
                EventListenerOptions::enable_prevent_default(),
                move |event| {
                    let dragged = event.unchecked_ref::<DragEvent>().data_transfer();
                    let Some(dragged) = dragged.filter(|dragged| dragged.types().includes(&"Files".into(), 0)) else {
                        return;
                    };
                    event.prevent_default();
                    dragged
                        .files()
                        .and_then(|files| files.get(0))
                        .filter(|_| kind == "drop")
                        .into_iter()
                        .for_each(|file| read.emit(file));
                },
            )
        });
        || drop(listeners)
    });
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        input.files().and_then(|files| files.get(0)).into_iter().for_each(|file| read.emit(file));
        // So that choosing the same file again is a change too.
        input.set_value("");
    };
    html!(<label class="button">{"Open file"}<input type="file" class="spoken" {onchange} /></label>)
}
