//! Short messages at the foot of the page.

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::window;
use yew::prelude::*;

use crate::glue;
use crate::words::prose;

const DONE_SHOWN_MS: u32 = 4000;

#[derive(Clone, PartialEq)]
pub enum Notice {
    /// Goes away by itself.
    Done(&'static str),
    Error(String),
    /// Says that a link will not do, and offers a file.
    LongLink(String),
}

pub type Notify = UseStateSetter<Option<Notice>>;

/// Puts `text` in the clipboard, and says how that went.
pub fn copy(text: &str, notify: &Notify, done: Notice, refused: &'static str) {
    let (copying, notify) = (glue::copy_text(text), notify.clone());
    yew::platform::spawn_local(async move {
        notify.set(Some(if copying.await.is_ok() { done } else { Notice::Error(refused.into()) }));
    });
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub notice: UseStateHandle<Option<Notice>>,
    /// Whether some draft has found no room.
    pub storage_full: bool,
    /// Saves the work in hand as a file.
    pub save_file: Callback<MouseEvent>,
}

#[component]
pub fn Toast(Props { notice, storage_full, save_file }: &Props) -> Html {
    let notify = notice.setter();
    use_effect_with((**notice).clone(), move |notice| {
        let mut timer = None;
        if let Some(Notice::Done(_)) = notice {
            timer = Some(Timeout::new(DONE_SHOWN_MS, move || notify.set(None)));
        }
        || drop(timer)
    });
    let new_release = use_state(|| false);
    use_effect_with(new_release.setter(), |announce| {
        let announce = announce.clone();
        let listener = EventListener::new(&window(), "backlit:release", move |_| announce.set(true));
        || drop(listener)
    });
    let warns_of_storage = use_state(|| false);
    let warn = warns_of_storage.setter();
    use_effect_with(*storage_full, move |&full| warn.set(full));

    let dismiss = |onclick: Callback<MouseEvent>| html!(<button {onclick}>{"Dismiss"}</button>);
    let hide = |shown: UseStateSetter<bool>| dismiss(Callback::from(move |_| shown.set(false)));
    let notify = notice.setter();
    let clear = dismiss(Callback::from(move |_| notify.set(None)));
    let file = html!(<button onclick={save_file}>{"Save as a file"}</button>);
    html! {
        <div class="toast" aria-live="polite">
            if *warns_of_storage {
                <p class="error" role="alert">
                    {"The browser has no room for this draft. Delete old drafts under Examples, and it will be saved."}
                    {file.clone()}{hide(warns_of_storage.setter())}
                </p>
            }
            if *new_release {
                <p>
                    {"A new release is ready."}
                    <button onclick={|_| _ = window().location().reload()}>{"Reload"}</button>{hide(new_release.setter())}
                </p>
            }
            {match &**notice {
                None => html!(),
                Some(Notice::Done(message)) => html!(<p>{*message}</p>),
                Some(Notice::Error(message)) => html!(<p class="error" role="alert">{prose(message)}{clear}</p>),
                Some(Notice::LongLink(message)) => html!(<p>{message}{file}{clear}</p>),
            }}
        </div>
    }
}
