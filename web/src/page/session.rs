//! Keeps the work of one tab in step with its address, with the drafts, and with the tab's own storage, from which a
//! reload takes it.

use std::cell::RefCell;
use std::rc::Rc;

use backlit_views::Query;
use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use gloo::utils::{document, history, window};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;
use yew::prelude::*;

use super::drafts::Drafts;
use super::notice::{Notice, Notify};
use crate::work::{Action, Dispatcher, Example, Work, use_work};
use crate::{glue, link};

pub const EXAMPLE_PREFIX: &str = "#example=";
const SESSION_KEY: &str = "backlit.session.v1";
/// Saving a long text holds up the page, so it waits for a pause in typing, but not for ever.
const SAVE_AFTER_MS: u32 = 400;
const MAX_UNSAVED_MS: f64 = 5000.0;

/// A [`Work`] in the tab's storage.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredWork {
    query: Query,
    example: Option<String>,
    own: bool,
    fragment: String,
    /// False for a text whose draft has been deleted, which a reload must not bring back.
    has_draft: bool,
}

impl StoredWork {
    fn load() -> Option<StoredWork> {
        glue::from_js(glue::load_json(&window().session_storage().ok()??, SESSION_KEY).ok()?).ok()
    }

    fn store(&self) {
        let Ok(Some(storage)) = window().session_storage() else { return };
        if glue::store_json(&storage, SESSION_KEY, &glue::to_js(self)).is_err() {
            let _ = storage.remove_item(SESSION_KEY);
        }
    }
}

pub struct Session {
    drafts: RefCell<Drafts>,
    work: RefCell<Rc<Work>>,
    /// The next save, and the time of the first change that it is for.
    timer: RefCell<Option<(Timeout, f64)>>,
    /// Hears after each save whether everything found room.
    saved: Callback<bool>,
}

impl PartialEq for Session {
    fn eq(&self, other: &Session) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Session {
    pub fn drafts(&self) -> std::cell::Ref<'_, Drafts> {
        self.drafts.borrow()
    }

    pub fn change_drafts(&self, change: impl FnOnce(&mut Drafts)) {
        change(&mut self.drafts.borrow_mut());
        self.save();
    }

    /// False if something found no room.
    pub fn save(&self) -> bool {
        let fits = self.save_drafts();
        self.store_work();
        fits
    }

    /// A long text then holds up the page for half as long at a time.
    fn save_in_two_tasks(self: Rc<Self>) {
        self.save_drafts();
        Timeout::new(0, move || self.store_work()).forget();
    }

    fn save_drafts(&self) -> bool {
        self.timer.take();
        let fits = self.drafts.borrow_mut().save();
        self.saved.emit(fits);
        fits
    }

    fn store_work(&self) {
        let Work { query, example, own, fragment, .. } = Work::clone(&self.work.borrow());
        let example = example.map(|example| example.id.clone());
        StoredWork { query, example, own, fragment, has_draft: self.drafts().has_open() }.store();
    }

    fn changed(self: &Rc<Self>, before: &Work, after: Rc<Work>) {
        let mut drafts = self.drafts.borrow_mut();
        let is_new = after.document != before.document;
        if is_new {
            drafts.close();
        }
        if after.own && (is_new || drafts.has_open() || !after.query.has_text_of(&before.query)) {
            drafts.update(&after.query);
        }
        if after.fragment != before.fragment {
            let _ = history().replace_state_with_url(&JsValue::NULL, "", Some(&address(&after.fragment)));
        }
        self.work.replace(after);
        self.save_soon();
    }

    fn save_soon(self: &Rc<Self>) {
        let (mut timer, now) = (self.timer.borrow_mut(), js_sys::Date::now());
        let since = timer.as_ref().map_or(now, |&(_, since)| since);
        if now - since < MAX_UNSAVED_MS {
            let session = self.clone();
            *timer = Some((Timeout::new(SAVE_AFTER_MS, move || session.save_in_two_tasks()), since));
        }
    }

    /// What the tab held before a reload, or else what its address names, the newest draft or the first example.
    fn start(&self, examples: &[Rc<Example>], notify: &Notify) -> Work {
        let fragment = window().location().hash().unwrap_or_default();
        let stored = StoredWork::load();
        let mut linked = None;
        if !fragment.is_empty() {
            match work_of_fragment(&fragment, examples) {
                Ok(work) => linked = Some(work),
                Err(why) => notify.set(Some(Notice::Error(why.into()))),
            }
        }
        let (work, has_draft) = match (linked, stored) {
            (Some(work), stored) if stored.as_ref().is_none_or(|stored| stored.fragment != fragment) => (work, false),
            (_, Some(StoredWork { query, example: id, own, has_draft, .. })) => {
                let example = examples.iter().find(|example| Some(&example.id) == id.as_ref()).cloned();
                (Work { example, own, ..Work::opened(query) }, has_draft)
            }
            _ => match self.drafts().latest() {
                Some(query) => (work_of_draft(query), true),
                None => (examples.first().map(work_of_example).unwrap_or_default(), false),
            },
        };
        let work = Work { fragment, ..work };
        if has_draft {
            self.drafts.borrow_mut().update(&work.query);
        }
        self.work.replace(Rc::new(work.clone()));
        work
    }
}

pub fn work_of_example(example: &Rc<Example>) -> Work {
    let fragment = format!("{EXAMPLE_PREFIX}{}", example.id);
    Work { example: Some(example.clone()), fragment, ..Work::opened(example.query.clone()) }
}

pub fn work_of_draft(query: Query) -> Work {
    Work { own: true, ..Work::opened(query) }
}

fn work_of_fragment(fragment: &str, examples: &[Rc<Example>]) -> Result<Work, &'static str> {
    let Some(id) = fragment.strip_prefix(EXAMPLE_PREFIX) else {
        return Ok(Work { fragment: fragment.to_owned(), ..Work::opened(link::read(fragment)?) });
    };
    let example = examples.iter().find(|example| example.id == id);
    example.map(work_of_example).ok_or("This link is damaged: it names no example.")
}

/// The page's address with another fragment.
pub fn address(fragment: &str) -> String {
    let href = window().location().href().unwrap_or_default();
    format!("{}{fragment}", href.split('#').next().unwrap_or_default())
}

#[hook]
pub fn use_session(
    examples: &Rc<[Rc<Example>]>,
    notify: &Notify,
    saved: Callback<bool>,
) -> (Rc<Session>, Rc<Work>, Dispatcher) {
    let session = use_memo((), |()| Session {
        drafts: RefCell::default(),
        work: RefCell::default(),
        timer: RefCell::default(),
        saved,
    });
    let changed = {
        let session = session.clone();
        Callback::from(move |(before, after): (Rc<Work>, Rc<Work>)| session.changed(&before, after))
    };
    let (work, actions) = use_work(|| session.start(examples, notify), changed);
    {
        let (session, examples, notify, actions) = (session.clone(), examples.clone(), notify.clone(), actions.clone());
        use_effect_with(examples.len(), move |_| {
            session.save();
            let follow_address = EventListener::new(&window(), "hashchange", move |_| {
                let fragment = window().location().hash().unwrap_or_default();
                if fragment.is_empty() {
                    return;
                }
                match work_of_fragment(&fragment, &examples) {
                    Ok(work) => {
                        notify.set(None);
                        actions.emit(Action::Load(Box::new(work)));
                    }
                    Err(why) => notify.set(Some(Notice::Error(why.into()))),
                }
            });
            let listeners = (follow_address, save_on_events(&session));
            || drop(listeners)
        });
    }
    (session, work, actions)
}

fn save_on_events(session: &Rc<Session>) -> [EventListener; 4] {
    let save = || {
        let session = session.clone();
        move |_: &Event| _ = session.save()
    };
    let (refreshing, leaving) = (session.clone(), session.clone());
    let ask_before_losing = move |event: &Event| {
        if !leaving.save() {
            event.prevent_default();
        }
    };
    [
        EventListener::new(&window(), "pagehide", save()),
        EventListener::new(&document(), "visibilitychange", save()),
        EventListener::new(&window(), "storage", move |_| refreshing.change_drafts(Drafts::refresh)),
        EventListener::new_with_options(
            &window(),
            "beforeunload",
            EventListenerOptions::enable_prevent_default(),
            ask_before_losing,
        ),
    ]
}
