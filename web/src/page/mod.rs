//! The playground.

mod bars;
mod dialogs;
mod drafts;
mod files;
mod gallery;
mod includes;
mod notice;
mod session;
mod share;

use std::rc::Rc;

use backlit_api::report::InputKind;
use backlit_views::View;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::AppHandle;
use yew::prelude::*;

use self::bars::ThemeSwitch;
use self::dialogs::Dialog;
use self::gallery::Gallery;
use self::includes::Includes;
use self::notice::Toast;
use self::session::{EXAMPLE_PREFIX, Session, use_session, work_of_draft};
use crate::compilation::use_compilation;
use crate::diagnostics::Diagnostics;
use crate::editor::{Editor, use_pointer, with_editor};
use crate::front_end::IrPane;
use crate::output::Output;
use crate::work::{Action, Dispatcher, Example, Work};
use crate::{controls, front_end, glue, words};

#[wasm_bindgen]
pub struct Playground {
    app: AppHandle<Page>,
}

#[wasm_bindgen]
impl Playground {
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element, examples: JsValue) -> Result<Playground, String> {
        let props = Props { examples: glue::from_js(examples)? };
        Ok(Playground { app: yew::Renderer::with_root_and_props(root, props).render() })
    }

    #[wasm_bindgen(js_name = setExamples)]
    pub fn set_examples(&mut self, examples: JsValue) -> Result<(), String> {
        self.app.update(Props { examples: glue::from_js(examples)? });
        Ok(())
    }
}

#[derive(PartialEq, Properties)]
struct Props {
    examples: Rc<[Rc<Example>]>,
}

#[derive(Clone, Copy, PartialEq)]
enum DialogKind {
    Gallery,
    Hint,
    Includes,
    Embed,
}

/// How the saves of the drafts have gone.
#[derive(Default)]
struct Saves {
    count: u32,
    storage_full: bool,
}

impl Reducible for Saves {
    /// Whether everything found room.
    type Action = bool;

    fn reduce(self: Rc<Self>, fits: bool) -> Rc<Self> {
        Rc::new(Saves { count: self.count + 1, storage_full: !fits })
    }
}

#[component]
fn Page(Props { examples }: &Props) -> Html {
    let notice = use_state(|| None);
    let notify = notice.setter();
    let saves = use_reducer(Saves::default);
    let (session, work, actions) = use_session(examples, &notify, saves.dispatcher().into());
    let compilation = use_compilation(&work);
    let pointer = use_pointer(&work);
    let editor = use_mut_ref(|| None);
    let dialog = use_state_eq(|| None);

    let open_files = {
        let (source, actions) = (work.query.source.clone(), actions.clone());
        files::reader(&notify, Callback::from(move |read| files::open(read, &source, &actions)))
    };
    files::use_dropped_files(open_files.clone());
    let show = |kind: DialogKind| {
        let (dialog, session) = (dialog.setter(), session.clone());
        Callback::from(move |_| {
            // The gallery lists what is saved.
            session.save();
            dialog.set(Some(kind));
        })
    };
    let new = {
        let editor = editor.clone();
        actions.reform(move |_| {
            with_editor(&editor, glue::Editor::focus);
            Action::New
        })
    };
    let shared = compilation.shared_query(&work.query);
    let copy_link = {
        let (shared, actions, notify) = (shared.clone(), actions.clone(), notify.clone());
        move |_| share::copy_link(&shared, &actions, &notify)
    };
    let save_file = {
        let shared = shared.clone();
        move |_| share::save_file(&shared)
    };

    let settings = compilation.settings_in_effect(&work.query);
    let latest = compilation.latest_answer();
    let beside_passes = compilation.shown.as_ref().is_some_and(|shown| shown.answer.view == View::Passes);
    let file_count = work.query.files.len();
    let is_for_clang = work.query.language.is_some();
    let takes_files = file_count != 0 || is_for_clang || latest.is_some_and(|answer| answer.input == InputKind::Asm);
    html! {<>
        <header class="bar top">
            <h1>{"Backlit"}</h1>
            <p class="tagline">{"A compiler back end that explains itself"}</p>
            {bars::settings(&settings, latest, &actions)}
            <div class="actions">
                <button onclick={show(DialogKind::Gallery)}>{"Examples"}</button>
                <button onclick={show(DialogKind::Embed)}>{"Embed"}</button>
                <button class="primary" onclick={copy_link}>{"Share"}</button>
                <ThemeSwitch />
            </div>
        </header>
        <main class={classes!(beside_passes.then_some("beside-passes"), is_for_clang.then_some("with-ir"))}>
            <div class="pane input">
                <div class="bar">
                    <h2>{"Input"}</h2>
                    {front_end::language_menu(work.query.language, &actions)}
                    <span class="quiet">
                        if let Some(answer) = latest && !is_for_clang && !work.query.source.trim().is_empty() { {words::recognised(answer, &work.query)} }
                    </span>
                    <span class="buttons">
                        if takes_files {
                            <button onclick={show(DialogKind::Includes)}>{"Includes"}if file_count != 0 { {format!(" ({file_count})")} }</button>
                        }
                        if !is_for_clang { <button onclick={show(DialogKind::Hint)}>{"From C or Rust"}</button> }
                        {files::chooser("Open file", open_files)}
                        <button onclick={new}>{"New"}</button>
                    </span>
                </div>
                if is_for_clang { <div class="bar flags">{controls::text_field("Flags for clang", &work.query.flags, "-O2", actions.reform(Action::Flags))}</div> }
                {introduction(&work, &session, &actions)}
                <Editor handle={editor.clone()} work={work.clone()} actions={actions.clone()} latest={compilation.latest.clone()} pointer={pointer.clone()} />
                <Diagnostics query={work.query.clone()} latest={compilation.latest.clone()} is_answer_due={compilation.is_answer_due()} editor={editor.clone()} />
            </div>
            if is_for_clang {
                <div class="pane ir">
                    <div class="bar"><h2>{"LLVM IR"}</h2><span class="quiet">{"from clang, without its metadata"}</span></div>
                    <IrPane work={work.clone()} compilation={compilation.clone()} pointer={pointer.clone()} />
                </div>
            }
            <div class="pane">
                {bars::view_bar(&work.query, &compilation, &actions, &pointer.setter(), &notify)}
                {bars::pass_settings(&settings, latest, &actions)}
                <Output work={work.clone()} actions={actions.clone()} compilation={compilation.clone()} {pointer} editor={Some(editor)} />
            </div>
        </main>
        // Always one node: Yew matches children from the end, and would build the editor anew.
        {dialog.map_or_else(Html::default, |kind| {
            let (title, body) = match kind {
                DialogKind::Gallery => ("Examples", html!(<Gallery examples={examples.clone()} {session} saves={saves.count} {actions} />)),
                DialogKind::Hint => ("Make an input", dialogs::hint(&settings, latest, &notify)),
                DialogKind::Includes => ("Included files and macros", html!(<Includes query={work.query.clone()} {actions} {notify} />)),
                DialogKind::Embed => ("Embed this in a page", share::snippets(&shared, &notify)),
            };
            let dialog = dialog.setter();
            html!(<Dialog {title} onclose={move |()| dialog.set(None)}>{body}</Dialog>)
        })}
        <Toast {notice} storage_full={saves.storage_full} {save_file} />
    </>}
}

/// What an example is about, and the way back to the user's own work.
fn introduction(work: &Work, session: &Rc<Session>, actions: &Dispatcher) -> Html {
    let offers_draft = !work.own && session.drafts().any();
    if work.example.is_none() && !offers_draft {
        return html!();
    }
    let (session, actions) = (session.clone(), actions.clone());
    let back = move |_| {
        let latest = session.drafts().latest();
        if let Some(query) = latest {
            actions.emit(Action::Load(Box::new(work_of_draft(query))));
        }
    };
    html! {
        <p class="aside-note">
            <span>
                if let Some(example) = &work.example {
                    <strong>{words::prose(&example.title)}{". "}</strong>{words::prose(&example.look)}
                } else {
                    {"Opened from a link."}
                }
            </span>
            if let Some(next) = work.example.as_ref().and_then(|example| example.next.as_ref()) {
                <a class="button" href={format!("{EXAMPLE_PREFIX}{next}")}>{"Next example"}</a>
            }
            if offers_draft { <button onclick={back}>{"Back to my draft"}</button> }
        </p>
    }
}
