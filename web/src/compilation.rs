//! Keeps an answer coming for the query in hand.
//!
//! Every answer is stored with its query. Whether something on screen is up to date is found by comparing that with the
//! query in hand, and is never a flag that could be forgotten.

use std::cell::Cell;
use std::rc::Rc;

use backlit_api::Target;
use backlit_views::{Answer, Query, Settings, TOOLS};
use gloo::timers::callback::Timeout;
use yew::prelude::*;

use crate::glue::{self, Job, Progress};
use crate::work::Work;

/// A compilation that takes longer shows its progress.
const SLOW_AFTER_MS: u32 = 300;

pub struct Answered {
    pub query: Query,
    /// The [`Work::document`] that the query was of.
    pub document: u32,
    pub answer: Answer,
}

/// Comparing by identity keeps rendering from walking through large answers.
impl PartialEq for Answered {
    fn eq(&self, other: &Answered) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Clone, PartialEq)]
pub enum Status {
    Running,
    Slow(Progress),
    /// The source is for clang, which the user has not agreed to download, or which the site lacks.
    NeedsClang,
    Done,
    Cancelled,
    Failed(String),
}

#[derive(Clone, PartialEq)]
pub struct Compilation {
    /// The newest answer, whose diagnostics are shown.
    pub latest: Option<Rc<Answered>>,
    /// The answer whose content is shown.
    pub shown: Option<Rc<Answered>>,
    /// Whether that is of the last text without mistakes, since an edit has broken the text.
    pub shows_last_good: bool,
    pub status: Status,
    pub cancel: Callback<()>,
    pub retry: Callback<()>,
    /// Asks again for the answer that is shown, which takes a run further. None if a newer one is on its way.
    pub go_on: Option<Callback<()>>,
}

impl Compilation {
    pub fn is_busy(&self) -> bool {
        match self.status {
            Status::Running | Status::Slow(_) => true,
            Status::Done => self.shown.as_ref().is_some_and(|shown| shown.answer.is_unfinished()),
            Status::NeedsClang | Status::Cancelled | Status::Failed(_) => false,
        }
    }

    /// Whether an answer is expected at any moment. What it will replace is not dimmed meanwhile, which would have the
    /// browser style and paint it twice more for each keystroke.
    pub fn is_answer_due(&self) -> bool {
        self.status == Status::Running && !self.shows_last_good
    }

    pub fn latest_answer(&self) -> Option<&Answer> {
        Some(&self.latest.as_ref()?.answer)
    }

    /// The answer on screen, if it is the one to `query`.
    pub fn current(&self, query: &Query) -> Option<&Answer> {
        let shown = self.shown.as_ref()?;
        if shown.query == *query { Some(&shown.answer) } else { None }
    }

    pub fn settings_in_effect(&self, query: &Query) -> Settings {
        match self.latest_answer() {
            Some(answer) => query.settings.in_effect(answer.input_target),
            None => query.settings.clone(),
        }
    }

    /// What links and snippets hold. The choice of a pass is not left to the answer, so it holds in later releases too.
    pub fn shared_query(&self, query: &Query) -> Query {
        let mut shared = query.clone();
        if let Some(answer) = self.current(query) {
            shared.settings = query.settings.in_effect(answer.input_target);
            if let Some(pass) = answer.passes.get(answer.pass) {
                shared.focus.pass = pass.key.clone();
            }
        }
        shared
    }
}

/// Half-way through an edit, the function being edited would vanish. So while a mistake costs a function, the last good
/// text of the same document is compiled in its place, with the settings and the focus in hand.
#[hook]
pub fn use_compilation(work: &Work) -> Compilation {
    let request = use_request(Some(work.query.clone()), work.document);
    let go_on = request.go_on();
    let Request { answered: latest, mut status, cancel, retry } = request;
    let last_good = use_mut_ref(|| None::<Rc<Answered>>);
    let mut fallback = None;
    if let Some(latest) = &latest {
        let Answer { failed, malformed, compiled, .. } = latest.answer;
        if !failed && !malformed {
            last_good.replace(Some(latest.clone()));
        } else if let Some(good) = &*last_good.borrow()
            && good.document == work.document
            && !good.query.has_text_of(&latest.query)
            && (failed || compiled < good.answer.compiled)
        {
            fallback = Some(good.clone());
        }
    }
    let with_text_of = |good: &Rc<Answered>| {
        let Query { source, files, language, .. } = good.query.clone();
        Query { source, files, language, ..work.query.clone() }
    };
    let again = use_request(fallback.as_ref().map(with_text_of), work.document);

    let Some(good) = fallback else {
        return Compilation { shown: latest.clone(), latest, shows_last_good: false, status, cancel, retry, go_on };
    };
    let go_on = again.go_on();
    let shown = again.answered.filter(|answered| answered.query.has_text_of(&good.query)).unwrap_or(good);
    if status == Status::Done && matches!(again.status, Status::Running | Status::Slow(_)) {
        status = Status::Running;
    }
    Compilation { latest, shown: Some(shown), shows_last_good: true, status, cancel, retry, go_on }
}

struct Request {
    /// The last answer that came, which may be to an earlier query.
    answered: Option<Rc<Answered>>,
    status: Status,
    cancel: Callback<()>,
    retry: Callback<()>,
}

impl Request {
    fn go_on(&self) -> Option<Callback<()>> {
        if self.status == Status::Done { Some(self.retry.clone()) } else { None }
    }
}

/// Asks the worker whenever the query changes. The job for the query before is dropped, so no stale answer arrives.
#[hook]
fn use_request(query: Option<Query>, document: u32) -> Request {
    let answered = use_state(|| None::<Rc<Answered>>);
    let attempt = use_state(|| 0u32);
    let status = use_mut_ref(|| Status::Running);
    let pending = use_mut_ref(|| None::<(Job, Timeout)>);
    let render = use_force_update();
    let report = {
        let status = status.clone();
        Callback::from(move |now| {
            status.replace(now);
            render.force_update();
        })
    };
    // An effect would wait until the whole page is rendered. This way the worker compiles meanwhile.
    use_memo((query, document, *attempt), |(query, ..)| {
        pending.take();
        status.replace(Status::Running);
        let Some(query) = query else { return };
        if query.language.is_some() && !glue::may_fetch_clang() {
            answered.set(None);
            return report.emit(Status::NeedsClang);
        }
        let (asked, show, finished, job) = (query.clone(), answered.setter(), report.clone(), pending.clone());
        let done = Callback::from(move |outcome: Result<_, _>| {
            job.take();
            match outcome.and_then(glue::read_answer) {
                Ok(answer) => {
                    show.set(Some(Rc::new(Answered { query: asked.clone(), document, answer })));
                    finished.emit(Status::Done);
                }
                Err(message) => finished.emit(Status::Failed(message)),
            }
        });
        pending.replace(Some(start(query, &module_for(query, answered.as_deref()), done, report.clone())));
    });
    {
        let pending = pending.clone();
        use_effect_with((), move |()| move || drop(pending.take()));
    }
    Request {
        answered: (*answered).clone(),
        status: status.borrow().clone(),
        cancel: report.reform(move |()| {
            pending.take();
            Status::Cancelled
        }),
        retry: Callback::from(move |()| attempt.set(*attempt + 1)),
    }
}

fn start(
    query: &Query,
    module: &str,
    done: Callback<Result<wasm_bindgen::JsValue, String>>,
    report: Callback<Status>,
) -> (Job, Timeout) {
    let is_slow = Rc::new(Cell::new(false));
    let progress = {
        let (is_slow, report) = (is_slow.clone(), report.clone());
        Callback::from(move |progress: Progress| {
            // The timer must not replace what a download has said.
            if is_slow.get() || progress.is_download {
                is_slow.set(true);
                report.emit(Status::Slow(progress));
            }
        })
    };
    let timer = Timeout::new(SLOW_AFTER_MS, move || {
        if !is_slow.replace(true) {
            report.emit(Status::Slow(Progress::default()));
        }
    });
    (Job::ask("answer", query, module, done, progress), timer)
}

/// The module to ask first, which is that of the last answer unless the settings say otherwise.
fn module_for(query: &Query, last: Option<&Answered>) -> String {
    let Query { source, settings, .. } = query;
    match last {
        _ if query.wants_tools() && last.is_none_or(|last| last.answer.target != Target::Amdgpu) => TOOLS.into(),
        _ if let Some(language) = query.language => {
            language.target(settings.target, settings.cpu.as_deref()).name().into()
        }
        Some(last) => {
            backlit_views::module_for(last.answer.input, settings.target.unwrap_or(last.answer.target)).into()
        }
        None => glue::likely_module(source, settings.target.map(Target::name), settings.cpu.as_deref()),
    }
}
