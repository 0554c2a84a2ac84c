//! The dialog for what the preprocessor takes besides the input: files to include, and macros.

use backlit_views::{IncludeFile, Query};
use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::files;
use super::notice::Notify;
use crate::words::prose;
use crate::work::{Action, Dispatcher};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub query: Query,
    pub actions: Dispatcher,
    pub notify: Notify,
}

#[component]
pub fn Includes(Props { query, actions, notify }: &Props) -> Html {
    let add = {
        let actions = actions.clone();
        Callback::from(move |files: Vec<IncludeFile>| {
            for file in files {
                actions.emit(Action::SetFile(file));
            }
        })
    };
    let name_field = use_node_ref();
    let create = {
        let (field, files, actions) = (name_field.clone(), query.files.clone(), actions.clone());
        move |event: SubmitEvent| {
            event.prevent_default();
            let Some(field) = field.cast::<HtmlInputElement>() else { return };
            let name = field.value().trim().to_owned();
            field.set_value("");
            if !name.is_empty() && files.iter().all(|file| file.name != name) {
                actions.emit(Action::SetFile(IncludeFile { name, text: Default::default() }));
            }
        }
    };
    // The field keeps its blanks while it is typed in.
    let defines = use_state(|| query.settings.defines.join(" "));
    let define = {
        let typed = defines.setter();
        actions.reform(move |event: InputEvent| {
            let text = event.target_unchecked_into::<HtmlInputElement>().value();
            let defines =
                text.split_whitespace().map(|word| word.trim_start_matches("-D")).filter(|word| !word.is_empty());
            let action = Action::Defines(defines.map(str::to_owned).collect());
            typed.set(text);
            action
        })
    };
    let removed = use_state(|| None::<IncludeFile>);
    let editor = |file: &IncludeFile| {
        let name = file.name.clone();
        let oninput = actions.reform(move |event: InputEvent| {
            let text = event.target_unchecked_into::<HtmlTextAreaElement>().value().into();
            Action::SetFile(IncludeFile { name: name.clone(), text })
        });
        let (gone, removed) = (file.clone(), removed.setter());
        let remove = actions.reform(move |_| {
            removed.set(Some(gone.clone()));
            Action::RemoveFile(gone.name.clone())
        });
        html! {
            <div class="copyable" key={file.name.clone()}>
                <h3 class="mono">{&file.name}</h3>
                <button aria-label={format!("Remove {}", file.name)} onclick={remove}>{"Remove"}</button>
                <textarea aria-label={file.name.clone()} rows="6" spellcheck="false" value={file.text.to_string()} {oninput} />
            </div>
        }
    };
    let undo = |file: &IncludeFile| {
        let (label, file, removed) = (format!("Put back {}", file.name), file.clone(), removed.setter());
        let onclick = actions.reform(move |_| {
            removed.set(None);
            Action::SetFile(file.clone())
        });
        html!(<button type="button" {onclick}>{label}</button>)
    };
    html! {<>
        <p>{prose("Assembly can `#include` and `.include` these files. Links and drafts hold them too.")}</p>
        <label class="wide">{"Macros"}<input type="text" placeholder="NAME NAME=VALUE" spellcheck="false" value={(*defines).clone()} oninput={define} /></label>
        <form class="add-file" onsubmit={create}>
            {files::chooser("Add files", files::reader(notify, add))}
            <input type="text" ref={name_field} aria-label="Name of a new file" placeholder="name.h" spellcheck="false" />
            <button>{"Create"}</button>
            {for removed.iter().map(undo)}
        </form>
        <>{for query.files.iter().map(editor)}</>
    </>}
}
