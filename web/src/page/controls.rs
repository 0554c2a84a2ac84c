//! The controls in the page's bars.

use std::rc::Rc;

use backlit_core::report::InputKind;
use backlit_core::{OptLevel, Target};
use backlit_worker::{Answer, Content, Settings, View};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::drafts::storage;
use super::notice::{self, Notify};
use crate::select::Select;
use crate::work::{Action, Dispatcher, on};
use crate::{glue, words};

const THEME_KEY: &str = "backlit.theme";

/// A menu of values, each with its words.
fn select(
    label: &'static str,
    choices: impl Iterator<Item = (String, String)>,
    chosen: &str,
    onchange: Callback<String>,
) -> Html {
    html!(<Select {label} choices={choices.collect::<Vec<_>>()} chosen={chosen.to_owned()} {onchange} />)
}

pub fn settings(settings: &Settings, answer: Option<&Answer>, actions: &Dispatcher) -> Html {
    let automatic =
        |found: Option<&str>| (String::new(), found.map_or("Auto".into(), |found| format!("Auto: {found}")));
    let found_target = answer.filter(|_| settings.target.is_none()).map(|answer| words::target(answer.target));
    let targets = Target::ALL.iter().map(|&target| (target.name().to_owned(), words::target(target).to_owned()));
    let is_assembly = answer.is_some_and(|answer| answer.input == InputKind::Asm);
    let target = settings.target.or(answer.map(|answer| answer.target)).unwrap_or_default();
    let found_cpu = answer.filter(|_| settings.cpu.is_none()).map(|answer| answer.cpu.as_str());
    let cpus = target.cpus().iter().map(|&cpu| (cpu.to_owned(), cpu.to_owned()));
    let levels = ["-O2", "-O0"].into_iter().map(|level| (level.to_owned(), level.to_owned()));
    let hvx = settings.hvx;
    html! {
        <div class="settings">
            {select("Target", [automatic(found_target)].into_iter().chain(targets), settings.target.map_or("", Target::name),
                on(actions, |name: String| Action::Target(name.parse().ok())))}
            {select("CPU", [automatic(found_cpu)].into_iter().chain(cpus), settings.cpu.as_deref().unwrap_or_default(),
                on(actions, |cpu: String| Action::Cpu(Some(cpu).filter(|cpu| !cpu.is_empty()))))}
            if is_assembly {
                <label><input type="checkbox" checked={hvx} onchange={on(actions, move |_| Action::Hvx(!hvx))} />{"HVX"}</label>
            } else {
                {select("Level", levels, if settings.opt_level == OptLevel::O0 { "-O0" } else { "-O2" },
                    on(actions, |level: String| Action::Level(if level == "-O0" { OptLevel::O0 } else { OptLevel::O2 })))}
            }
        </div>
    }
}

/// Says which passes are not running as usual, since that shapes every view.
pub fn pass_settings(settings: &Settings, actions: &Dispatcher) -> Html {
    let line = |words: String, undo: &'static str, action: fn(MouseEvent) -> Action| html!(<p class="aside-note"><span>{words::prose(&words)}</span><button onclick={on(actions, action)}>{undo}</button></p>);
    let only = |passes: &Vec<String>| {
        if passes.is_empty() { "No pass runs.".into() } else { format!("Only `{}` runs.", passes.join("`, `")) }
    };
    html! {<>
        if let Some(passes) = &settings.run_pass { {line(only(passes), "Run all passes", |_| Action::RunAllPasses)} }
        if !settings.disable_pass.is_empty() {
            {line(format!("Switched off: `{}`", settings.disable_pass.join("`, `")), "Switch all on", |_| Action::EnableAllPasses)}
        }
    </>}
}

#[derive(PartialEq, Properties)]
pub struct ViewBarProps {
    pub answer: Rc<Answer>,
    pub actions: Dispatcher,
    pub notify: Notify,
}

#[component]
pub fn ViewBar(ViewBarProps { answer, actions, notify }: &ViewBarProps) -> Html {
    let tab = |&view: &View| {
        let chosen = view == answer.view;
        let choose = on(actions, move |()| Action::View(view));
        html! {
            <button key={words::view(view)} role="tab" aria-selected={chosen.to_string()} tabindex={if chosen { "0" } else { "-1" }}
                onclick={choose.reform(|_| ())}>{words::view(view)}</button>
        }
    };
    let functions = answer.functions.iter().map(|name| (name.clone(), name.clone()));
    let whole = answer.view == View::Code || answer.input == InputKind::Asm;
    let mut size = words::size(if whole { answer.stats } else { answer.function.stats });
    if !whole || answer.functions.len() == 1 {
        size.extend(
            answer
                .function
                .resources
                .iter()
                .filter(|resource| resource.amount != 0)
                .map(|resource| format!(" · {} {}", resource.amount, resource.name)),
        );
    }
    html! {
        <>
            <div class="bar view-bar">
                <div role="tablist" aria-label="Views" onkeydown={move_between_tabs}>{for answer.views.iter().map(tab)}</div>
                if answer.functions.len() > 1 { {select("Function", functions, &answer.function.name, on(actions, Action::Function))} }
                if let Content::Code(code) = &answer.content {
                    <button onclick={{
                        let (code, notify) = (code.clone(), notify.clone());
                        move |_| notice::copy(&code.text, &notify, "Copied.", "The browser refused to copy. Download works too.")
                    }}>{"Copy"}</button>
                    <button onclick={{
                        let code = code.clone();
                        let name = if code.language == backlit_worker::views::Language::Llvm { "output.mir" } else { "output.s" };
                        move |_| glue::save_file(name, &code.text)
                    }}>{"Download"}</button>
                }
            </div>
            <p class="quiet size">{size}</p>
        </>
    }
}

fn move_between_tabs(event: KeyboardEvent) {
    let tab: Element = event.target_unchecked_into();
    let next = match event.key().as_str() {
        "ArrowRight" => tab.next_element_sibling(),
        "ArrowLeft" => tab.previous_element_sibling(),
        _ => None,
    };
    if let Some(next) = next.map(JsCast::unchecked_into::<HtmlElement>) {
        let _ = next.focus();
        next.click();
    }
}

/// Until it is used, the page follows the system.
#[component]
pub fn ThemeSwitch() -> Html {
    let theme = use_state(|| storage().and_then(|storage| storage.get_item(THEME_KEY).ok()?).unwrap_or_default());
    use_effect_with((*theme).clone(), |theme| drop(gloo::utils::document_element().set_attribute("data-theme", theme)));
    let (now, next) = match theme.as_str() {
        "light" => ("light", "dark"),
        "dark" => ("dark", ""),
        _ => ("auto", "light"),
    };
    let onclick = move |_| {
        let _ = storage().map(|storage| storage.set_item(THEME_KEY, next));
        theme.set(next.to_owned());
    };
    let label = format!("Theme: {now}");
    html!(<button class={classes!("theme", now)} aria-label={label.clone()} title={label} {onclick} />)
}
