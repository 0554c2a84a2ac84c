//! The user's own texts, in the browser's storage. Nothing removes one but its user.
//!
//! Tabs share that storage. A tab overwrites a draft only while it still holds the text that this tab last saw there,
//! and when another tab overwrites the draft that it has open, it saves its own text as a new one.

use backlit_views::Query;
use js_sys::{Date, Math, Reflect};
use wasm_bindgen::JsValue;
use web_sys::Storage;

use crate::glue;

/// A draft's key is this and a number. Its value is its query as JSON, with the field `savedAt`. Without that field,
/// the number is the time.
const PREFIX: &str = "backlit.draft.v1.";
const SAVED_AT: &str = "savedAt";

#[derive(Clone, PartialEq)]
pub struct Draft {
    /// Empty until the draft has found room in the storage.
    pub key: String,
    /// When it was last changed, in milliseconds since 1970.
    pub changed_at: u64,
    pub query: Query,
}

impl Draft {
    fn load(storage: &Storage, key: &str) -> Option<Draft> {
        let number = key.strip_prefix(PREFIX)?;
        let value = glue::load_json(storage, key).ok().filter(JsValue::is_object)?;
        let saved_at = Reflect::get(&value, &SAVED_AT.into()).ok()?.as_f64();
        let changed_at = saved_at.map(|time| time as u64).or(number.parse().ok())?;
        Some(Draft { key: key.to_owned(), changed_at, query: glue::from_js(value).ok()? })
    }

    fn store(&self, storage: &Storage) -> Result<(), JsValue> {
        let value = glue::to_js(&self.query);
        Reflect::set(&value, &SAVED_AT.into(), &(self.changed_at as f64).into())?;
        glue::store_json(storage, &self.key, &value)
    }

    pub fn date(&self) -> String {
        Date::new(&(self.changed_at as f64).into()).to_locale_string("default", &JsValue::UNDEFINED).into()
    }
}

pub fn local_storage() -> Option<Storage> {
    gloo::utils::window().local_storage().ok()?
}

fn keys(storage: &Storage) -> impl Iterator<Item = String> {
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    keys.filter(|key| key.starts_with(PREFIX))
}

fn stored(storage: &Storage) -> Vec<Draft> {
    keys(storage).filter_map(|key| Draft::load(storage, &key)).collect()
}

/// A draft as this tab has it.
struct OpenDraft {
    draft: Draft,
    /// What the storage held under its key when this tab last read or wrote that.
    last_seen: Option<Query>,
}

impl OpenDraft {
    fn is_saved(&self) -> bool {
        let query = &self.draft.query;
        self.last_seen.as_ref() == Some(query) || (query.source.trim().is_empty() && query.files.is_empty())
    }

    /// Gives up the key if another tab has put a different text there. False if the draft has been deleted.
    fn check(&mut self, storage: &Storage) -> bool {
        let Some(last_seen) = &self.last_seen else { return true };
        let Some(now) = Draft::load(storage, &self.draft.key) else { return false };
        if !now.query.has_text_of(last_seen) {
            self.draft.key.clear();
            self.last_seen = None;
        }
        true
    }

    /// False if the browser refuses.
    fn save(&mut self) -> bool {
        if self.is_saved() {
            return true;
        }
        let Some(storage) = local_storage() else { return false };
        self.check(&storage);
        let mut draft = self.draft.clone();
        if draft.key.is_empty() {
            // A text that is a draft already, as after a reload or an undo, goes on as that draft.
            let mut same_text = stored(&storage);
            same_text.retain(|other| other.query.has_text_of(&draft.query));
            draft = match same_text.iter().find(|other| other.query == draft.query) {
                Some(same) => same.clone(),
                None => Draft { key: same_text.pop().map_or_else(new_key, |other| other.key), ..draft },
            };
        }
        if draft.store(&storage).is_err() {
            return false;
        }
        *self = OpenDraft { last_seen: Some(draft.query.clone()), draft };
        true
    }
}

/// Two tabs may start a draft in the same millisecond.
fn new_key() -> String {
    format!("{PREFIX}{}{:06}", Date::now() as u64, (Math::random() * 1e6) as u32)
}

/// The drafts as one tab sees them.
#[derive(Default)]
pub struct Drafts {
    /// The one in the editor.
    open: Option<OpenDraft>,
    /// Those that were closed without finding room. Every save tries them again.
    waiting: Vec<OpenDraft>,
    last_closed: Option<Query>,
}

impl Drafts {
    pub fn has_open(&self) -> bool {
        self.open.is_some()
    }

    /// Notes what the editor now holds. The next [`Drafts::save`] stores it.
    pub fn update(&mut self, query: &Query) {
        let (changed_at, query) = (Date::now() as u64, query.clone());
        match &mut self.open {
            Some(open) if open.draft.query == query => {}
            Some(open) => (open.draft.changed_at, open.draft.query) = (changed_at, query),
            None => {
                self.open = Some(OpenDraft { draft: Draft { key: String::new(), changed_at, query }, last_seen: None })
            }
        }
    }

    /// Saves the open draft, and leaves it.
    pub fn close(&mut self) {
        let Some(mut open) = self.open.take() else { return };
        if !open.draft.query.source.trim().is_empty() {
            self.last_closed = Some(open.draft.query.clone());
        }
        if !open.save() {
            self.waiting.push(open);
        }
    }

    /// False if something found no room.
    pub fn save(&mut self) -> bool {
        let saved = self.open.as_mut().is_none_or(OpenDraft::save);
        self.waiting.retain_mut(|waiting| !waiting.save());
        saved && self.waiting.is_empty()
    }

    /// Takes in what another tab has done to the storage.
    pub fn refresh(&mut self) {
        if let (Some(open), Some(storage)) = (&mut self.open, local_storage())
            && !open.check(&storage)
            && open.is_saved()
        {
            self.open = None;
        }
    }

    pub fn delete(&mut self, draft: &Draft) {
        if let Some(storage) = local_storage() {
            let _ = storage.remove_item(&draft.key);
        }
        self.open.take_if(|open| open.draft.query.has_text_of(&draft.query));
        self.waiting.retain(|waiting| !waiting.draft.query.has_text_of(&draft.query));
        self.last_closed.take_if(|closed| closed.has_text_of(&draft.query));
    }

    /// Takes back a [`Drafts::delete`].
    pub fn restore(&mut self, draft: Draft) {
        self.waiting.push(OpenDraft { draft, last_seen: None });
    }

    /// In no order. Those that have found no room are among them, without a key.
    pub fn list(&self) -> Vec<Draft> {
        let mut drafts = local_storage().map(|storage| stored(&storage)).unwrap_or_default();
        for unsaved in self.waiting.iter().chain(&self.open).filter(|open| !open.is_saved()) {
            drafts.push(Draft { key: String::new(), ..unsaved.draft.clone() });
        }
        drafts
    }

    /// Whether there is any, which is quicker to find out than [`Drafts::latest`].
    pub fn any(&self) -> bool {
        self.last_closed.is_some() || local_storage().is_some_and(|storage| keys(&storage).next().is_some())
    }

    /// The one that this tab worked on last, or else the newest.
    pub fn latest(&self) -> Option<Query> {
        self.last_closed.clone().or_else(|| Some(self.list().into_iter().max_by_key(|draft| draft.changed_at)?.query))
    }
}
