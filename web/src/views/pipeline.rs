//! Two ways to choose a pass: the pipeline as a list, and a menu.

use std::rc::Rc;

use backlit_api::Target;
use backlit_views::pipeline::PassRow;
use backlit_views::{Answer, View};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::controls::{self, select};
use crate::words::{changes, plain};
use crate::work::{Action, Dispatcher, TargetOption};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub passes: Rc<[PassRow]>,
    /// The pass that the answer shows.
    pub chosen: usize,
    /// The key and the switches of the query, which may be ahead of the answer.
    pub asked: AttrValue,
    pub disabled: Vec<String>,
    pub input_target: Target,
    pub actions: Dispatcher,
}

#[component]
pub fn PassList(Props { passes, chosen, asked, disabled, input_target, actions }: &Props) -> Html {
    let list = use_node_ref();
    let current = passes.iter().position(|pass| pass.key == asked.as_str()).unwrap_or(*chosen);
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
        let (passes, list, actions) = (passes.clone(), list.clone(), actions.clone());
        move |event: KeyboardEvent| {
            let changed = |&index: &usize| passes[index].changed;
            let next = match event.key().as_str() {
                "ArrowDown" => Some((current + 1).min(passes.len() - 1)),
                "ArrowUp" => current.checked_sub(1),
                "ArrowRight" => (current + 1..passes.len()).find(changed),
                "ArrowLeft" => (0..current).rfind(changed),
                "Home" => Some(0),
                "End" => Some(passes.len() - 1),
                _ => return,
            };
            event.prevent_default();
            let Some(next) = next else { return };
            actions.emit(Action::Pass(passes[next].key.clone()));
            let button = row_at(&list, next).and_then(|row| row.query_selector("button").ok()?);
            if let Some(button) = button {
                let _ = button.unchecked_into::<HtmlElement>().focus();
            }
        }
    };
    let row = |(index, pass): (usize, &PassRow)| {
        let enabled = !disabled.contains(&pass.name);
        let tabindex = if index == current { "0" } else { "-1" };
        let choose = {
            let key = pass.key.clone();
            actions.reform(move |()| Action::Pass(key.clone()))
        };
        let switch = {
            let (actions, name, choose, target) = (actions.clone(), pass.name.clone(), choose.clone(), *input_target);
            move |_| {
                actions.emit(Action::ForTarget(target, TargetOption::TogglePass(name.clone())));
                choose.emit(());
            }
        };
        let (mark, effect) = match changes(pass.change).into_iter().next() {
            _ if !enabled => ("off", "off".to_owned()),
            _ if index == 0 => ("changed", String::new()),
            Some(change) if pass.changed => ("changed", change.replace("instruction", "inst")),
            _ if pass.changed => ("changed", "changed".to_owned()),
            _ if pass.acted => ("changed", "steers".to_owned()),
            _ if pass.missed != 0 => ("missed", format!("{} missed", pass.missed)),
            _ => ("unchanged", String::new()),
        };
        html! {
            <li key={pass.key.clone()} class={classes!(mark, (index == current).then_some("current"))}>
                <button {tabindex} title={plain(&pass.description)} aria-current={(index == current).then_some("step")} onclick={choose.reform(|_| ())}>
                    <span class="name">{&pass.name}</span>{" "}<span class="effect">{effect}</span>
                </button>
                if pass.optional {
                    <input type="checkbox" role="switch" {tabindex} aria-label={format!("Run {}", pass.name)} checked={enabled} onchange={switch} />
                }
            </li>
        }
    };
    html!(<ol class="steps" ref={list} aria-label="Pipeline" {onkeydown}>{for passes.iter().enumerate().map(row)}</ol>)
}

fn row_at(list: &NodeRef, index: usize) -> Option<HtmlElement> {
    list.cast::<Element>()?.query_selector(&format!("li:nth-child({})", index + 1)).ok()??.dyn_into().ok()
}

/// The menu of Bits and Graph.
pub fn pass_menu(answer: &Answer, actions: &Dispatcher) -> Html {
    let (Some(chosen), View::Bits | View::Graph) = (answer.passes.get(answer.pass), answer.view) else {
        return html!();
    };
    let choices = controls::choices(None, answer.passes.iter().map(|pass| pass.key.as_str()));
    html!(<div class="bar">{select("After pass", choices, &chosen.key, actions.reform(Action::Pass))}</div>)
}
