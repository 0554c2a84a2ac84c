//! Two ways to choose a pass: the pipeline as a list, and a menu.

use std::rc::Rc;

use backlit_worker::Answer;
use backlit_worker::views::Step;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::select::Select;
use crate::words::changes;
use crate::work::{Action, Dispatcher, on};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub steps: Rc<[Step]>,
    /// The step that the answer shows.
    pub chosen: usize,
    /// The key and the switches of the query, which may be ahead of the answer.
    pub asked: AttrValue,
    pub disabled: Vec<String>,
    pub actions: Dispatcher,
}

#[component]
pub fn StepList(Props { steps, chosen, asked, disabled, actions }: &Props) -> Html {
    let list = use_node_ref();
    let current = steps.iter().position(|step| step.key == asked.as_str()).unwrap_or(*chosen);
    {
        let list = list.clone();
        use_effect_with(current, move |&current| {
            let Some((list, row)) = list.cast::<Element>().zip(row_at(&list, current)) else { return };
            if !(list.scroll_top()..list.scroll_top() + list.client_height() - row.offset_height())
                .contains(&row.offset_top())
            {
                list.set_scroll_top(row.offset_top() - list.client_height() / 2);
            }
        });
    }
    let onkeydown = {
        let (steps, list, actions) = (steps.clone(), list.clone(), actions.clone());
        move |event: KeyboardEvent| {
            let changed = |&index: &usize| steps[index].changed;
            let next = match event.key().as_str() {
                "ArrowDown" => Some((current + 1).min(steps.len() - 1)),
                "ArrowUp" => current.checked_sub(1),
                "ArrowRight" => (current + 1..steps.len()).find(changed),
                "ArrowLeft" => (0..current).rfind(changed),
                "Home" => Some(0),
                "End" => Some(steps.len() - 1),
                _ => return,
            };
            event.prevent_default();
            let Some(next) = next else { return };
            actions.dispatch(Action::Pass(steps[next].key.clone()));
            let button = row_at(&list, next).and_then(|row| row.query_selector("button").ok()?);
            let _ = button.map(|button| button.unchecked_into::<HtmlElement>().focus());
        }
    };
    let row = |(index, step): (usize, &Step)| {
        let enabled = !disabled.contains(&step.name);
        let tabindex = if index == current { "0" } else { "-1" };
        let choose = {
            let key = step.key.clone();
            on(actions, move |()| Action::Pass(key.clone()))
        };
        let switch = {
            let (actions, name, choose) = (actions.clone(), step.name.clone(), choose.clone());
            move |_| {
                actions.dispatch(Action::Switch(name.clone()));
                choose.emit(());
            }
        };
        let (mark, effect) = match changes(step.change).into_iter().next() {
            _ if !enabled => ("off", "off".to_owned()),
            _ if index == 0 => ("changed", String::new()),
            Some(change) if step.changed => ("changed", change.replace("instruction", "inst")),
            _ if step.changed => ("changed", "changed".to_owned()),
            _ if step.acted => ("changed", "steers".to_owned()),
            _ if step.missed != 0 => ("missed", format!("{} missed", step.missed)),
            _ => ("unchanged", String::new()),
        };
        html! {
            <li key={step.key.clone()} class={classes!(mark, (index == current).then_some("current"))}>
                <button {tabindex} title={step.description.clone()} aria-current={(index == current).then_some("step")} onclick={choose.reform(|_| ())}>
                    <span class="name">{&step.name}</span>{" "}<span class="effect">{effect}</span>
                </button>
                if step.optional {
                    <input type="checkbox" role="switch" {tabindex} aria-label={format!("Run {}", step.name)} checked={enabled} onchange={switch} />
                }
            </li>
        }
    };
    html!(<ol class="steps" ref={list} aria-label="Pipeline" {onkeydown}>{for steps.iter().enumerate().map(row)}</ol>)
}

fn row_at(list: &NodeRef, index: usize) -> Option<HtmlElement> {
    list.cast::<Element>()?.query_selector(&format!("li:nth-child({})", index + 1)).ok()??.dyn_into().ok()
}

pub fn step_chooser(answer: &Answer, actions: &Dispatcher) -> Html {
    let choices: Vec<_> = answer.steps.iter().map(|step| (step.key.clone(), step.key.clone())).collect();
    let chosen = answer.steps[answer.step].key.clone();
    html!(<div class="bar"><Select label="After pass" {choices} {chosen} onchange={on(actions, Action::Pass)} /></div>)
}
