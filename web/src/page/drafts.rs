//! The user's own texts, in the browser's storage. Nothing removes one but its user.

use backlit_worker::Query;
use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use serde::{Deserialize, Serialize};
use web_sys::Storage;
use yew::prelude::*;

use crate::glue;
use crate::work::Work;

/// A draft's key is this, then the time at which it was last saved. Its value is its query as JSON.
const PREFIX: &str = "backlit.draft.v1.";
const SAVE_AFTER_MS: u32 = 250;

/// The key of a draft. Each save moves the draft to a new one, so two tabs that edit one draft end up with two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DraftId(u64);

impl DraftId {
    fn key(self) -> String {
        format!("{PREFIX}{}", self.0)
    }

    pub fn load(self) -> Option<Query> {
        glue::from_json(&storage()?.get_item(&self.key()).ok()??)
    }

    pub fn remove(self) {
        let _ = storage().map(|storage| storage.remove_item(&self.key()));
    }

    pub fn saved_at(self) -> String {
        js_sys::Date::new(&(self.0 as f64).into()).to_locale_string("default", &wasm_bindgen::JsValue::UNDEFINED).into()
    }
}

pub fn storage() -> Option<Storage> {
    gloo::utils::window().local_storage().ok()?
}

/// The newest first.
pub fn all() -> Vec<DraftId> {
    let Some(storage) = storage() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut drafts: Vec<DraftId> = keys.filter_map(|key| key.strip_prefix(PREFIX)?.parse().ok().map(DraftId)).collect();
    drafts.sort_unstable_by(|a, b| b.cmp(a));
    drafts
}

/// Keeps the work in hand as a draft.
#[derive(Default, PartialEq)]
pub struct Keeper {
    /// Where the work was last saved.
    draft: Option<DraftId>,
    unsaved: Option<Query>,
}

impl Keeper {
    /// Saves what is unsaved. False if the browser refuses.
    pub fn flush(&mut self) -> bool {
        let Some(query) = self.unsaved.take() else { return true };
        let Some(storage) = storage() else { return false };
        let json = glue::to_json(&query);
        let before = self.draft.and_then(|draft| Some((draft, storage.get_item(&draft.key()).ok()??)));
        if before.as_ref().is_some_and(|(_, saved)| *saved == json) {
            return true;
        }
        let draft = DraftId((js_sys::Date::now() as u64).max(all().first().map_or(0, |newest| newest.0 + 1)));
        // A large draft may fit only once.
        before.as_ref().inspect(|(old, _)| old.remove());
        if storage.set_item(&draft.key(), &json).is_err() {
            let _ = before.map(|(old, saved)| storage.set_item(&old.key(), &saved));
            return false;
        }
        self.draft = Some(draft);
        true
    }

    /// Turns to other work, which is this draft or else none yet.
    pub fn switch_to(&mut self, draft: Option<DraftId>) {
        self.flush();
        self.draft = draft;
    }
}

#[hook]
pub fn use_autosave(
    work: &UseReducerHandle<Work>,
    keeper: &std::rc::Rc<std::cell::RefCell<Keeper>>,
    on_refusal: Callback<()>,
) {
    let (keeper, latest) = (keeper.clone(), work.clone());
    use_effect_with(work.own.then(|| work.query.clone()), move |query| {
        keeper.borrow_mut().unsaved = query.clone();
        let rendered = query.clone();
        let save = move || {
            // On a busy machine, typing can be ahead of the last render.
            if latest.own && rendered.as_ref() != Some(&latest.query) {
                keeper.borrow_mut().unsaved = Some(latest.query.clone());
            }

            if !keeper.borrow_mut().flush() {
                on_refusal.emit(());
            }
        };
        let guards = (
            Timeout::new(SAVE_AFTER_MS, save.clone()),
            EventListener::new(&gloo::utils::window(), "pagehide", move |_| save()),
        );
        || drop(guards)
    });
}
