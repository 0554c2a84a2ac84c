//! The controls in the page's bars.

use std::rc::Rc;

use backlit_api::report::InputKind;
use backlit_api::{OptLevel, Target};
use backlit_views::code::Code;
use backlit_views::{Answer, Content, FunctionEntry, Language, MirPasses, Query, Settings, Text, View};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::drafts::local_storage;
use super::notice::{self, Notice, Notify};
use crate::compilation::{Compilation, Status};
use crate::controls::{self, button, checkbox, select};
use crate::editor::Pointer;
use crate::work::{Action, Dispatcher, TargetOption};
use crate::{glue, words};

const THEME_KEY: &str = "backlit.theme";

/// Dispatches choices for the target that the input names.
fn target_options(answer: Option<&Answer>, actions: &Dispatcher) -> Callback<TargetOption> {
    let input_target = answer.map(|answer| answer.input_target).unwrap_or_default();
    actions.reform(move |option| Action::ForTarget(input_target, option))
}

pub fn settings(settings: &Settings, answer: Option<&Answer>, actions: &Dispatcher) -> Html {
    let auto_target = match (answer, settings.target) {
        (Some(answer), None) => format!("Auto: {}", words::target(answer.target)),
        _ => "Auto".into(),
    };
    let auto_cpu = match (answer, &settings.cpu) {
        (Some(answer), None) => format!("Auto: {}", answer.cpu),
        _ => "Auto".into(),
    };
    let mut targets = vec![(String::new(), auto_target)];
    targets.extend(Target::ALL.iter().map(|&target| (target.name().to_owned(), words::target(target).to_owned())));
    let target = settings.target.or(answer.map(|answer| answer.target)).unwrap_or_default();
    let cpus = controls::choices(Some(&auto_cpu), target.cpus().iter().copied());
    let choose_cpu = target_options(answer, actions).reform(|cpu| TargetOption::Cpu(controls::chosen(cpu)));
    let level = if settings.opt_level == OptLevel::O0 { "-O0" } else { "-O2" };
    let choose_level =
        actions.reform(|level: String| Action::Level(if level == "-O0" { OptLevel::O0 } else { OptLevel::O2 }));
    html! {
        <div class="settings">
            {select("Target", targets, settings.target.map_or("", Target::name), actions.reform(|name: String| Action::Target(name.parse().ok())))}
            {select("CPU", cpus, settings.cpu.as_deref().unwrap_or_default(), choose_cpu)}
            if answer.is_some_and(|answer| matches!(answer.input, InputKind::Asm | InputKind::Hex)) {
                {checkbox("HVX", settings.hvx, actions.reform(Action::Hvx))}
            } else {
                {select("Level", controls::choices(None, ["-O2", "-O0"]), level, choose_level)}
            }
        </div>
    }
}

/// Says which passes are not running as usual, since that shapes every view.
pub fn pass_settings(settings: &Settings, answer: Option<&Answer>, actions: &Dispatcher) -> Html {
    let choose = target_options(answer, actions);
    html! {<>
        if let Some(passes) = answer.and_then(|answer| answer.mir_passes.as_ref()) { {mir_passes(passes, &choose)} }
        if !settings.disable_pass.is_empty() {
            <p class="aside-note">
                <span>{words::prose(&format!("Switched off: `{}`", settings.disable_pass.join("`, `")))}</span>
                <button onclick={choose.reform(|_| TargetOption::EnableAllPasses)}>{"Switch all on"}</button>
            </p>
        }
    </>}
}

fn mir_passes(MirPasses { offered, chosen, from_run_line }: &MirPasses, choose: &Callback<TargetOption>) -> Html {
    let title = match chosen {
        None => "All passes that fit this MIR run.",
        Some(passes) if passes.is_empty() => "No pass runs.",
        Some(_) if *from_run_line => "From the RUN line:",
        Some(_) => "Only these run:",
    };
    let passes = chosen.clone().unwrap_or_default();
    let chip = |(index, name): (usize, &String)| {
        let mut others = passes.clone();
        others.remove(index);
        let onclick = choose.reform(move |_| TargetOption::RunPasses(Some(others.clone())));
        html!(<button class="chip mono" aria-label={format!("Do not run {name}")} {onclick}>{name}</button>)
    };
    let others = offered.iter().filter(|name| !passes.contains(name));
    let choices = controls::choices(Some("Choose…"), others.map(String::as_str));
    let add = {
        let passes = passes.clone();
        choose.reform(move |name| TargetOption::RunPasses(Some([&passes[..], &[name]].concat())))
    };
    html! {
        <div class="bar mir-passes">
            <span>{title}</span>
            <>{for passes.iter().enumerate().map(chip)}</>
            {select("Add a pass", choices, "", add)}
            if chosen.is_some() { <button onclick={choose.reform(|_| TargetOption::RunPasses(None))}>{"Run all passes"}</button> }
        </div>
    }
}

pub fn view_bar(
    query: &Query,
    compilation: &Compilation,
    actions: &Dispatcher,
    point: &UseStateSetter<Pointer>,
    notify: &Notify,
) -> Html {
    let Some(shown) = &compilation.shown else { return html!() };
    let answer = &shown.answer;
    let selected = if answer.views.contains(&query.focus.view) { query.focus.view } else { answer.view };
    let repacking = selected == View::Repack;
    let selected = if repacking { View::Packets } else { selected };
    let tab = |&view: &View| {
        let tabindex = if view == selected { "0" } else { "-1" };
        html! {
            <button key={view.title()} role="tab" aria-selected={(view == selected).to_string()} {tabindex}
                onclick={actions.reform(move |_| Action::View(view))}>{view.title()}</button>
        }
    };
    let has_failed = matches!(compilation.status, Status::Failed(_));
    let is_current = compilation.current(query).is_some() && !has_failed;
    let exports = match &answer.content {
        Content::Repack(repacked) => export_buttons("repacked.s", &repacked.text, is_current, notify),
        // What fixes change is the input itself.
        _ if answer.input == InputKind::Asm => export_buttons("input.s", &query.source, true, notify),
        Content::Code(code) if !answer.failed => {
            let name = if code.language == Language::Llvm { "output.mir" } else { "output.s" };
            export_buttons(name, &code.text, is_current, notify)
        }
        _ => html!(),
    };
    let is_due = compilation.is_answer_due();
    html! {<>
        <div class={classes!("bar", "view-bar", is_due.then_some("answer-due"))}>
            <div role="tablist" aria-label="Views" onkeydown={move_between_tabs}>{for answer.views.iter().filter(|&&view| view != View::Repack).map(tab)}</div>
            if answer.views.contains(&View::Repack) {
                <button aria-pressed={repacking.to_string()}
                    onclick={actions.reform(move |_| Action::View(if repacking { View::Packets } else { View::Repack }))}>{"Repack"}</button>
            }
            if let (InputKind::Hex, Content::Code(code)) = (answer.input, &answer.content) { {edit_button(code.clone(), is_current, actions)} }
            if answer.functions.len() > 1 && (answer.view.shows_function() || answer.view == View::Code) { {function_menu(answer, shown.query.source == query.source, actions, point)} }
            {exports}
        </div>
        <p class={classes!("quiet", "size", (!is_current && !is_due).then_some("outdated"))}>if !has_failed { {size(answer)} }</p>
    </>}
}

fn edit_button(code: Rc<Code>, enabled: bool, actions: &Dispatcher) -> Html {
    button("Edit as assembly", enabled, actions.reform(move |()| Action::OpenText(code.text.clone())))
}

/// Choosing a function also scrolls the editor there, if the answer's lines are those of the editor.
fn function_menu(answer: &Answer, lines_match: bool, actions: &Dispatcher, point: &UseStateSetter<Pointer>) -> Html {
    let choice = |FunctionEntry { name, compiled, .. }: &FunctionEntry| {
        (name.clone(), if *compiled { name.clone() } else { format!("{name} (not compiled)") })
    };
    let (functions, point) = (answer.functions.clone(), point.clone());
    let choose = actions.reform(move |name: String| {
        if let Some(function) = functions.iter().find(|function| function.name == name)
            && lines_match
        {
            point.set(Pointer { line: function.line, in_editor: false, reveal: true });
        }
        Action::Function(name)
    });
    select("Function", answer.functions.iter().map(choice).collect(), &answer.function.name, choose)
}

/// Copy and Download.
fn export_buttons(name: &'static str, text: &Text, enabled: bool, notify: &Notify) -> Html {
    let copy = {
        let (text, notify) = (text.clone(), notify.clone());
        let refused = "The browser refused to copy. Download works too.";
        Callback::from(move |_| notice::copy(&text, &notify, Notice::Done("Copied."), refused))
    };
    let text = text.clone();
    let download = Callback::from(move |_| glue::save_file(name, &text));
    html!(<span class="buttons">{button("Copy", enabled, copy)}{button("Download", enabled, download)}</span>)
}

fn size(answer: &Answer) -> String {
    let whole = !answer.view.shows_function() || matches!(answer.input, InputKind::Asm | InputKind::Hex);
    let mut size = words::size(if whole { answer.stats } else { answer.function.stats });
    if !whole || answer.functions.len() == 1 {
        for resource in answer.function.resources.iter().filter(|resource| resource.amount != 0) {
            size += &format!(" · {} {}", resource.amount, resource.name);
        }
        if let Some(limit) = &answer.function.limit {
            size += &format!(", {}", words::plain(limit));
        }
    }
    size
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
    let theme = use_state(|| local_storage().and_then(|storage| storage.get_item(THEME_KEY).ok()?).unwrap_or_default());
    use_effect_with((*theme).clone(), |theme| drop(gloo::utils::document_element().set_attribute("data-theme", theme)));
    let (now, next) = match theme.as_str() {
        "light" => ("light", "dark"),
        "dark" => ("dark", ""),
        _ => ("auto", "light"),
    };
    let onclick = move |_| {
        if let Some(storage) = local_storage() {
            let _ = storage.set_item(THEME_KEY, next);
        }
        theme.set(next.to_owned());
    };
    let label = format!("Theme: {now}");
    html!(<button class={classes!("theme", now)} aria-label={label.clone()} title={label} {onclick} />)
}
