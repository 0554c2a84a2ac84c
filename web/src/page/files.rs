//! Opening files, by a button or by dropping them anywhere.

use gloo::events::{EventListener, EventListenerOptions};
use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use web_sys::{File, FileList, HtmlInputElement};
use yew::prelude::*;

use backlit_api::front_end::SourceLanguage;
use backlit_views::IncludeFile;

use super::notice::{Notice, Notify};
use super::session::work_of_draft;
use super::share;
use crate::glue;
use crate::work::{Action, Dispatcher};

const MAX_MEGABYTES: u32 = 64;

/// A button that opens the browser's file chooser.
pub fn chooser(label: &'static str, onchoose: Callback<FileList>) -> Html {
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        if let Some(files) = input.files() {
            onchoose.emit(files);
        }
        // So that choosing the same file again is a change too.
        input.set_value("");
    };
    html!(<label class="button">{label}<input type="file" multiple=true class="spoken" {onchange} /></label>)
}

#[hook]
pub fn use_dropped_files(ondrop: Callback<FileList>) {
    // The listeners last, and call the callback of the latest render.
    let latest = use_mut_ref(Callback::noop);
    latest.replace(ondrop);
    use_effect_with((), move |()| {
        let listeners = ["dragover", "drop"].map(|kind| {
            let latest = latest.clone();
            let options = EventListenerOptions::enable_prevent_default();
            EventListener::new_with_options(&gloo::utils::window(), kind, options, move |event| {
                let Some(dragged) = event.unchecked_ref::<DragEvent>().data_transfer() else { return };
                if !dragged.types().includes(&"Files".into(), 0) {
                    return;
                }
                event.prevent_default();
                if let Some(files) = dragged.files()
                    && kind == "drop"
                {
                    latest.borrow().emit(files);
                }
            })
        });
        || drop(listeners)
    });
}

/// A callback that reads the files that it is given, and hands their texts to `then`.
pub fn reader(notify: &Notify, then: Callback<Vec<IncludeFile>>) -> Callback<FileList> {
    let notify = notify.clone();
    Callback::from(move |list: FileList| {
        let chosen: Vec<File> = (0..list.length()).filter_map(|index| list.get(index)).collect();
        let (notify, then) = (notify.clone(), then.clone());
        yew::platform::spawn_local(async move {
            let mut files = Vec::new();
            for file in chosen {
                match text_of(&file).await {
                    Ok(text) => files.push(IncludeFile { name: file.name(), text: text.into() }),
                    Err(why) => {
                        return notify.set(Some(Notice::Error(format!("Cannot open `{}`: {why}", file.name()))));
                    }
                }
            }
            then.emit(files);
        });
    })
}

async fn text_of(file: &File) -> Result<String, String> {
    if file.size() > f64::from(MAX_MEGABYTES << 20) {
        return Err(format!("it is larger than {MAX_MEGABYTES} MB"));
    }
    let bytes = file.array_buffer().await.map_err(|_| "it cannot be read")?;
    let text = glue::decode(&Uint8Array::new(&bytes)).await;
    glue::from_js(text.map_err(|why| why.as_string().unwrap_or_default())?)
}

/// The first file that neither `source` nor another of the files includes becomes the input. The others can be included.
pub fn open(mut files: Vec<IncludeFile>, source: &str, actions: &Dispatcher) {
    let is_included = |file: &IncludeFile| {
        includes(source, &file.name) || files.iter().any(|other| other != file && includes(&other.text, &file.name))
    };
    if let Some(index) = files.iter().position(|file| !is_included(file)) {
        let IncludeFile { name, text } = files.remove(index);
        if let Some(query) = share::read_file(&text) {
            actions.emit(Action::Load(Box::new(work_of_draft(query))));
        } else {
            actions.emit(Action::OpenText(text));
            actions.emit(Action::Language(if glue::has_clang() { SourceLanguage::of_file(&name) } else { None }));
        }
    }
    for file in files {
        actions.emit(Action::SetFile(file));
    }
}

fn includes(text: &str, name: &str) -> bool {
    let names_it = |line: &str| line.split(['"', '<', '>', '/']).any(|part| part == name);
    text.lines().any(|line| line.trim_start().starts_with(['#', '.']) && line.contains("include") && names_it(line))
}
