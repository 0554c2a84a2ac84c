//! A short message at the foot of the page.

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use crate::glue;

const DONE_SHOWN_MS: u32 = 4000;

#[derive(Clone, PartialEq)]
pub enum Notice {
    /// Goes away by itself.
    Done(&'static str),
    Trouble(String),
    NewRelease,
}

pub type Notify = UseStateSetter<Option<Notice>>;

/// Puts `text` in the clipboard, and says how that went.
pub fn copy(text: &str, notify: &Notify, done: &'static str, refused: &'static str) {
    let (copying, notify) = (glue::copy_text(text), notify.clone());
    yew::platform::spawn_local(async move {
        notify.set(Some(copying.await.map_or_else(|_| Notice::Trouble(refused.into()), |_| Notice::Done(done))));
    });
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub notice: UseStateHandle<Option<Notice>>,
}

#[component]
pub fn Toast(Props { notice }: &Props) -> Html {
    let notify = notice.setter();
    use_effect_with((**notice).clone(), move |notice| {
        let timer =
            matches!(notice, Some(Notice::Done(_))).then(|| Timeout::new(DONE_SHOWN_MS, move || notify.set(None)));
        || drop(timer)
    });
    let notify = notice.setter();
    let dismiss = html!(<button onclick={move |_| notify.set(None)}>{"Dismiss"}</button>);
    let reload = |_| drop(gloo::utils::window().location().reload());
    html! {
        <div class="toast" aria-live="polite">
            {match &**notice {
                None => html!(),
                Some(Notice::Done(message)) => html!(<p>{*message}</p>),
                Some(Notice::Trouble(message)) => html!(<p class="trouble" role="alert">{crate::words::prose(message)}{dismiss}</p>),
                Some(Notice::NewRelease) => html!(<p>{"A new release is ready."}<button onclick={reload}>{"Reload"}</button>{dismiss}</p>),
            }}
        </div>
    }
}
