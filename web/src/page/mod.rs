//! The playground.

mod controls;
mod dialogs;
mod drafts;
mod files;
mod notice;

use std::cell::RefCell;
use std::rc::Rc;

use backlit_worker::{Query, Settings, View};
use gloo::events::EventListener;
use gloo::utils::{history, window};
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use self::controls::{ThemeSwitch, ViewBar};
use self::dialogs::{Dialog, Gallery};
use self::drafts::{DraftId, Keeper};
use self::files::OpenFile;
use self::notice::{Notice, Notify, Toast};
use crate::diagnostics::Diagnostics;
use crate::editor::{Editor, Pointer};
use crate::output::Output;
use crate::run::use_run;
use crate::work::{Action, Example, Work};
use crate::{glue, link, words};

const EXAMPLE_PREFIX: &str = "#example=";

#[wasm_bindgen(js_name = startPage)]
pub fn start_page(root: Element, examples: JsValue) -> Result<(), String> {
    yew::Renderer::<Page>::with_root_and_props(root, Props { examples: glue::from_js(examples)? }).render();
    Ok(())
}

#[derive(PartialEq, Properties)]
struct Props {
    examples: Rc<[Rc<Example>]>,
}

/// Something to put in the editor.
pub enum Opening {
    Example(Rc<Example>),
    Draft(DraftId),
    Link(Query),
    File(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Sheet {
    Gallery,
    Hint,
    Embed,
}

impl Opening {
    /// What the address asks for, if anything.
    fn of_address(examples: &[Rc<Example>]) -> Option<Result<Opening, Notice>> {
        let fragment = window().location().hash().ok().filter(|fragment| !fragment.is_empty())?;
        let opening = match fragment.strip_prefix(EXAMPLE_PREFIX) {
            Some(id) => {
                let example = examples.iter().find(|example| example.id == id).cloned();
                example.map(Opening::Example).ok_or("This link is damaged: it names no example.")
            }
            None => link::read(&fragment).map(Opening::Link),
        };
        Some(opening.map_err(|why| Notice::Trouble(why.into())))
    }

    /// Saves the work in hand first, so that opening something never loses it.
    fn into_work(self, keeper: &RefCell<Keeper>) -> Work {
        let (work, draft) = match self {
            Opening::Example(example) => (Work::of_example(&example), None),
            Opening::Link(query) => (Work::opened(query), None),
            Opening::Draft(draft) => {
                // A draft that has been saved again since it was listed is now the newest.
                keeper.borrow_mut().flush();
                let found = [draft].into_iter().chain(drafts::all()).find_map(|draft| Some((draft.load()?, draft)));
                let (query, draft) = found.unzip();
                (Work { own: true, ..Work::opened(query.unwrap_or_default()) }, draft)
            }
            Opening::File(text) => {
                (Work { own: true, ..Work::opened(Query { source: text.into(), ..Query::default() }) }, None)
            }
        };
        keeper.borrow_mut().switch_to(draft);
        work
    }
}

fn set_fragment(fragment: &str) {
    let location = window().location();
    let address = location.pathname().unwrap_or_default() + &location.search().unwrap_or_default() + fragment;
    if location.hash().is_ok_and(|now| now != fragment) {
        let _ = history().replace_state_with_url(&JsValue::NULL, "", Some(&address));
    }
}

/// The work in hand, kept in step with the address and the drafts, and the way to open other work.
#[hook]
fn use_work(examples: &Rc<[Rc<Example>]>, notify: &Notify) -> (UseReducerHandle<Work>, Callback<Opening>) {
    let keeper = use_mut_ref(Keeper::default);
    let work = use_reducer(|| {
        let asked =
            Opening::of_address(examples).and_then(|asked| asked.map_err(|trouble| notify.set(Some(trouble))).ok());
        let draft = || drafts::all().into_iter().find(|draft| draft.load().is_some()).map(Opening::Draft);
        let opening = asked.or_else(draft).or_else(|| examples.first().cloned().map(Opening::Example));
        opening.map(|opening| opening.into_work(&keeper)).unwrap_or_default()
    });
    let refused = notify.clone();
    let refusal = "The browser has no room for this draft. Delete old drafts under Examples, or keep a link to it.";
    drafts::use_autosave(&work, &keeper, Callback::from(move |()| refused.set(Some(Notice::Trouble(refusal.into())))));

    // An address that names an example or a link would bring that back on a reload, and not the draft.
    use_effect_with(work.own.then(|| (work.query.source.clone(), work.query.settings.clone())), |own| {
        own.as_ref().inspect(|_| set_fragment(""));
    });
    let open = use_callback(work.dispatcher(), move |opening: Opening, actions| {
        if let Opening::Example(example) = &opening {
            set_fragment(&format!("{EXAMPLE_PREFIX}{}", example.id));
        }
        actions.dispatch(Action::Load(Box::new(opening.into_work(&keeper))));
    });
    use_effect_with((examples.clone(), open.clone(), notify.clone()), |(examples, open, notify)| {
        let (examples, open, notify) = (examples.clone(), open.clone(), notify.clone());
        let announce = notify.clone();
        let listeners = [
            EventListener::new(&window(), "backlit:release", move |_| announce.set(Some(Notice::NewRelease))),
            EventListener::new(&window(), "hashchange", move |_| {
                let asked = Opening::of_address(&examples).transpose();
                notify.set(asked.map(|opening| opening.map(|opening| open.emit(opening))).err());
            }),
        ];
        || drop(listeners)
    });
    (work, open)
}

#[component]
fn Page(Props { examples }: &Props) -> Html {
    let notice = use_state(|| None);
    let notify = notice.setter();
    let (work, open) = use_work(examples, &notify);
    let run = use_run(&work);
    let pointer = use_state_eq(Pointer::default);
    let editor = use_mut_ref(|| None);
    let sheet = use_state_eq(|| None);
    let onread =
        use_callback((open.clone(), notify.clone()), |read: Result<String, String>, (open, notify)| match read {
            Ok(text) => open.emit(Opening::File(text)),
            Err(why) => notify.set(Some(Notice::Trouble(why))),
        });

    let show = |wanted: Sheet| {
        let sheet = sheet.setter();
        Callback::from(move |_| sheet.set(Some(wanted)))
    };
    // The query, with the choices that were left to the answer made, so that they hold in later releases too.
    let pinned = {
        let (query, shown) = (work.query.clone(), run.shown.clone());
        move || {
            let mut query = query.clone();
            query.focus.pass = shown
                .as_ref()
                .and_then(|answer| answer.steps.get(answer.step))
                .map_or(query.focus.pass, |step| step.key.clone());
            query
        }
    };
    let share = {
        let (pinned, notify) = (pinned.clone(), notify.clone());
        move |_| {
            set_fragment(&link::fragment(&pinned()));
            let address = window().location().href().unwrap_or_default();
            notice::copy(
                &address,
                &notify,
                "Link copied. It holds everything; nothing was sent anywhere.",
                "The link is in the address bar.",
            );
        }
    };
    let (actions, settings) = (work.dispatcher(), &work.query.settings);
    let beside_passes = run.shown.as_ref().is_some_and(|answer| answer.view == View::Passes);
    html! {<>
        <header class="bar top">
            <h1>{"Backlit"}</h1>
            <p class="tagline">{"A compiler back end that explains itself"}</p>
            {controls::settings(settings, run.latest.as_deref(), &actions)}
            <div class="actions">
                <button onclick={show(Sheet::Gallery)}>{"Examples"}</button>
                <button onclick={show(Sheet::Embed)}>{"Embed"}</button>
                <button class="primary" onclick={share}>{"Share"}</button>
                <ThemeSwitch />
            </div>
        </header>
        <main class={classes!(beside_passes.then_some("beside-passes"))}>
            <div class="pane input">
                <div class="bar">
                    <h2>{"Input"}</h2>
                    <span class="quiet recognised">{run.latest.as_deref().filter(|_| !work.query.source.trim().is_empty()).map(words::recognised)}</span>
                    <button onclick={show(Sheet::Hint)}>{"From C or Rust"}</button>
                    <OpenFile {onread} />
                </div>
                {introduction(&work, &open)}
                <Editor handle={editor.clone()} work={work.clone()} run={run.clone()} pointer={pointer.clone()} />
                <Diagnostics answer={run.latest.clone()} source={work.query.source.clone()} {editor} />
            </div>
            <div class="pane">
                if let Some(answer) = run.shown.clone() { <ViewBar {answer} actions={actions.clone()} notify={notify.clone()} /> }
                {controls::pass_settings(settings, &actions)}
                <Output work={work.clone()} run={run.clone()} {pointer} />
            </div>
        </main>
        // Always one node: Yew matches children from the end, and would build the editor anew.
        {sheet.map_or_else(Html::default, |shown| {
            let (title, body) = match shown {
                Sheet::Gallery => ("Examples", html!(<Gallery examples={examples.clone()} {open} />)),
                Sheet::Hint => ("Make an input", hint(settings, run.latest.as_deref(), &notify)),
                Sheet::Embed => ("Embed this in a page", dialogs::snippets(&pinned(), &notify)),
            };
            let sheet = sheet.setter();
            html!(<Dialog {title} onclose={move |()| sheet.set(None)}>{body}</Dialog>)
        })}
        <Toast {notice} />
    </>}
}

fn hint(settings: &Settings, answer: Option<&backlit_worker::Answer>, notify: &Notify) -> Html {
    let target = settings.target.or(answer.map(|answer| answer.target)).unwrap_or_default();
    dialogs::hint(
        target,
        answer.filter(|answer| answer.target == target).map_or(target.default_cpu(), |answer| &answer.cpu),
        notify,
    )
}

/// What an example is about, and the way back to the user's own work.
fn introduction(work: &Work, open: &Callback<Opening>) -> Html {
    let draft = if work.own { None } else { drafts::all().first().copied() };
    if work.example.is_none() && draft.is_none() {
        return html!();
    }
    html! {
        <p class="aside-note">
            <span>
                if let Some(example) = &work.example {
                    <strong>{words::prose(&example.title)}{". "}</strong>{words::prose(&example.look)}
                } else {
                    {"Opened from a link."}
                }
            </span>
            if let Some(draft) = draft { <button onclick={open.reform(move |_| Opening::Draft(draft))}>{"Back to my draft"}</button> }
        </p>
    }
}
