//! The drafts and the examples.

use std::cmp::Reverse;
use std::rc::Rc;

use yew::prelude::*;

use super::drafts::Draft;
use super::session::{Session, work_of_draft, work_of_example};
use crate::words::{count, prose};
use crate::work::{Action, Dispatcher, Example};

const MAX_TITLE_LENGTH: usize = 60;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub examples: Rc<[Rc<Example>]>,
    pub session: Rc<Session>,
    /// Counts the saves, after each of which the drafts are listed again.
    pub saves: u32,
    pub actions: Dispatcher,
}

#[component]
pub fn Gallery(Props { examples, session, actions, .. }: &Props) -> Html {
    // A deleted draft keeps its place until the gallery closes, so that a second click meets no other draft.
    let deleted = use_mut_ref(Vec::<Draft>::new);
    let mut drafts: Vec<(Draft, bool)> = session.drafts().list().into_iter().map(|draft| (draft, false)).collect();
    drafts.extend(deleted.borrow().iter().map(|draft| (draft.clone(), true)));
    drafts.sort_by_key(|(draft, _)| Reverse(draft.changed_at));

    let draft_card = |(draft, is_deleted): &(Draft, bool)| {
        let title = title(&draft.query.source);
        let toggle = {
            let (session, deleted, draft, is_deleted) = (session.clone(), deleted.clone(), draft.clone(), *is_deleted);
            move |_| {
                deleted.borrow_mut().retain(|other| *other != draft);
                if is_deleted {
                    session.change_drafts(|drafts| drafts.restore(draft.clone()));
                } else {
                    deleted.borrow_mut().push(draft.clone());
                    session.change_drafts(|drafts| drafts.delete(&draft));
                }
            }
        };
        if *is_deleted {
            return html! {
                <li class="draft deleted">
                    <button class="card" onclick={toggle}><strong>{"Undo"}</strong>{" "}<span class="mono">{&title}</span></button>
                    <button aria-disabled="true">{"Deleted"}</button>
                </li>
            };
        }
        let query = draft.query.clone();
        let saved = if draft.key.is_empty() { "not saved".to_owned() } else { format!("saved {}", draft.date()) };
        html! {
            <li class="draft">
                <button class="card closes" onclick={actions.reform(move |_| Action::Load(Box::new(work_of_draft(query.clone()))))}>
                    <strong class="mono">{&title}</strong>{" "}
                    <span>{format!("{}, {saved}", count(draft.query.source.lines().count(), "line"))}</span>
                </button>
                <button aria-label={format!("Delete the draft {title}")} onclick={toggle}>{"Delete"}</button>
            </li>
        }
    };
    let example_card = |example: &Rc<Example>| {
        let chosen = example.clone();
        html! {
            <li>
                <button class="card closes" onclick={actions.reform(move |_| Action::Load(Box::new(work_of_example(&chosen))))}>
                    <strong>{prose(&example.title)}</strong>{" "}<span>{prose(&example.look)}</span>{" "}
                    if !example.passes.is_empty() { <span class="tag">{example.passes.join(", ")}</span> }
                </button>
            </li>
        }
    };
    let group = |group: &[Rc<Example>]| html!(<><h3>{&group[0].group}</h3><ul class="cards">{for group.iter().map(example_card)}</ul></>);
    html! {<>
        if !drafts.is_empty() { <h3>{"Your drafts"}</h3><ul class="cards drafts">{for drafts.iter().map(draft_card)}</ul> }
        {for examples.chunk_by(|a, b| a.group == b.group).map(group)}
    </>}
}

/// The first function or packet of a text, or else its first line.
fn title(source: &str) -> String {
    let is_telling = |line: &&str| line.starts_with("define") || line.starts_with("name:") || line.starts_with('{');
    let mut lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.clone().find(is_telling).or(lines.next()).unwrap_or("Empty").chars().take(MAX_TITLE_LENGTH).collect()
}
