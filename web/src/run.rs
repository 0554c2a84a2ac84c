//! Keeps an answer coming for the query at hand.

use std::rc::Rc;

use backlit_worker::{Answer, Health, Query};
use gloo::timers::callback::Timeout;
use yew::prelude::*;

use crate::glue::{self, Job};
use crate::work::Work;

/// A run that takes longer shows its progress.
const SLOW_AFTER_MS: u32 = 300;

#[derive(Clone, Default, PartialEq)]
pub struct Run {
    /// The newest answer, whose diagnostics are shown.
    pub latest: Option<Rc<Answer>>,
    /// The answer whose content is shown: the last good one while the input is broken.
    pub shown: Option<Rc<Answer>>,
    /// Whether `shown` is of an earlier input.
    pub outdated: bool,
    pub status: Status,
    /// Counts the answers.
    pub serial: u32,
    /// The query that was last answered, or that failed.
    settled: Option<Query>,
    shown_edition: u32,
    /// Counts the requests to try again.
    attempt: u32,
}

#[derive(Clone, Default, PartialEq)]
pub enum Status {
    #[default]
    Calm,
    /// `total` is 0 until the number of functions is known.
    Slow {
        done: u32,
        total: u32,
    },
    Cancelled,
    Failed(String),
}

pub enum Event {
    Started,
    Progress(u32, u32),
    Slow,
    Finished { query: Query, edition: u32, outcome: Result<Rc<Answer>, String> },
    Cancel(Query),
    Retry,
}

impl Run {
    pub fn is_busy(&self, query: &Query) -> bool {
        self.settled.as_ref() != Some(query)
    }

    fn accept(&mut self, answer: Rc<Answer>, edition: u32) {
        let broken = match answer.health {
            Health::Sound => false,
            // Half-way through an edit, the function being edited would vanish. A new text shows what it can.
            Health::Damaged => {
                edition == self.shown_edition && self.shown.as_ref().is_some_and(|shown| shown.health == Health::Sound)
            }
            Health::Broken => true,
        };
        let replaceable = |shown: &Rc<Answer>| shown.health == Health::Broken;
        self.outdated = broken && !self.shown.as_ref().is_none_or(replaceable);
        if !self.outdated {
            (self.shown, self.shown_edition) = (Some(answer.clone()), edition);
        }
        (self.latest, self.status) = (Some(answer), Status::Calm);
        self.serial += 1;
    }
}

impl Reducible for Run {
    type Action = Event;

    fn reduce(self: Rc<Self>, event: Event) -> Rc<Self> {
        let slow = matches!(self.status, Status::Slow { .. });
        let mut run = (*self).clone();
        match event {
            Event::Started if self.status == Status::Calm => return self,
            Event::Started => (run.status, run.settled) = (Status::Calm, None),
            Event::Slow if run.status == Status::Calm => run.status = Status::Slow { done: 0, total: 0 },
            Event::Progress(done, total) if slow => run.status = Status::Slow { done, total },
            Event::Slow | Event::Progress(..) => return self,
            Event::Finished { query, edition, outcome } => {
                run.settled = Some(query);
                match outcome {
                    Ok(answer) => run.accept(answer, edition),
                    Err(message) => (run.status, run.outdated) = (Status::Failed(message), true),
                }
            }
            Event::Cancel(query) => (run.status, run.outdated, run.settled) = (Status::Cancelled, true, Some(query)),
            Event::Retry => run.attempt += 1,
        }
        Rc::new(run)
    }
}

/// Asks the worker whenever the query changes. The job for the query before is dropped, so no stale answer arrives.
#[hook]
pub fn use_run(work: &Work) -> UseReducerHandle<Run> {
    let run = use_reducer(Run::default);
    let pending = use_mut_ref(|| None::<(Job, Timeout)>);
    if !matches!(run.status, Status::Calm | Status::Slow { .. }) && !run.is_busy(&work.query) {
        pending.take();
    }
    let (events, edition) = (run.dispatcher(), work.edition);
    use_effect_with((work.query.clone(), work.loads, run.attempt), move |(query, ..)| {
        events.dispatch(Event::Started);
        let progress = {
            let events = events.clone();
            Callback::from(move |(done, total)| events.dispatch(Event::Progress(done, total)))
        };
        let finished = {
            let (events, query, pending) = (events.clone(), query.clone(), pending.clone());
            Callback::from(move |outcome: Result<_, _>| {
                pending.take();
                events.dispatch(Event::Finished {
                    query: query.clone(),
                    edition,
                    outcome: outcome.and_then(glue::from_js),
                });
            })
        };
        let job = Job::start("answer", &glue::to_js(query), finished, progress);
        pending.replace(Some((job, Timeout::new(SLOW_AFTER_MS, move || events.dispatch(Event::Slow)))));
        move || drop(pending.take())
    });
    run
}
