//! The view in use, with the state of the compilation above it and the inspector below.

use std::rc::Rc;

use backlit_api::report::InputKind;
use backlit_views::messages::Remark;
use backlit_views::{Answer, Content, Paging, Settings, View};
use web_sys::Element;
use yew::prelude::*;

use crate::compilation::{Answered, Compilation, Status};
use crate::editor::{EditorHandle, Pointer, with_editor};
use crate::front_end;
use crate::glue::Progress;
use crate::inspector::Inspector;
use crate::views::{self, CodeView, PassList, PressureView, RunPanel};
use crate::words::prose;
use crate::work::{Action, Dispatcher, Work};

/// The first compilation of a shorter text is slow only because the compiler is being loaded.
const MIN_SLOW_SOURCE_BYTES: usize = 50_000;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub work: Rc<Work>,
    pub actions: Dispatcher,
    pub compilation: Compilation,
    pub pointer: UseStateHandle<Pointer>,
    /// None if the reader cannot edit.
    pub editor: Option<EditorHandle>,
    /// Leaves out the list of passes and the inspector.
    #[prop_or_default]
    pub compact: bool,
}

/// An instruction in a view. Its element has `data-origin`, and `data-row` if it is a line of the output.
#[derive(Clone, Default, PartialEq)]
pub struct Pointed {
    pub origin: u32,
    pub text: AttrValue,
    pub row: Option<usize>,
}

#[component]
pub fn Output(props: &Props) -> Html {
    let Props { work, actions, compilation, pointer, compact, .. } = props;
    let shown = match compilation.status {
        Status::Failed(_) | Status::NeedsClang => None,
        _ => compilation.shown.clone(),
    };
    // The line numbers of another text must light nothing, on either side.
    let lines_match = shown.as_ref().is_some_and(|shown| shown.query.source == work.query.source);
    let inspected = use_state_eq(|| (None, Pointed::default()));
    let point = {
        let (pointer, inspected) = (pointer.setter(), inspected.setter());
        use_callback((shown.clone(), lines_match), move |(pointed, reveal): (Pointed, bool), (shown, lines_match)| {
            pointer.set(Pointer { line: if *lines_match { pointed.origin } else { 0 }, in_editor: false, reveal });
            inspected.set((shown.clone(), pointed));
        })
    };
    let inspected = if inspected.0 == shown { inspected.1.clone() } else { Pointed::default() };
    let onmouseover = pointing(&point, false);
    let onclick = pointing(&point, true);
    let unlight = pointer.setter();
    let onmouseleave = move |_| unlight.set(Pointer::default());
    let pointer = if lines_match { **pointer } else { Pointer::default() };

    let answer = shown.as_ref().map(|shown| &shown.answer);
    let outdated = shown.is_some() && !compilation.is_answer_due() && compilation.current(&work.query).is_none();
    let caveats = answer.map_or(&[][..], |answer| &answer.caveats);
    html! {
        <div class="output">
            <>{for caveats.iter().map(|caveat| html!(<p class="caveat" role="status">{prose(caveat)}</p>))}</>
            {failure(work, actions, compilation)}
            <div class="frame">
                {banner(work, compilation)}
                <div class={classes!("stage", outdated.then_some("outdated"))}>
                    if let Some(answer) = answer && answer.view == View::Passes && !compact && !answer.passes.is_empty() {
                        <PassList passes={answer.passes.clone()} chosen={answer.pass} asked={work.query.focus.pass.clone()}
                            disabled={compilation.settings_in_effect(&work.query).disable_pass}
                            input_target={answer.input_target} actions={actions.clone()} />
                    }
                    <section class="view" aria-label="Output" aria-busy={compilation.is_busy().to_string()}
                        {onmouseover} {onclick} {onmouseleave}>
                        if let Some(shown) = &shown {
                            {content(shown, props, pointer, point)}
                            {pager(shown.answer.paging, actions)}
                        } else if compilation.status == Status::NeedsClang {
                            {front_end::offer(&work.query, compilation)}
                        } else if compilation.is_busy() {
                            <p class="nothing">{"Loading the compiler…"}</p>
                        }
                    </section>
                </div>
            </div>
            if let Some(answer) = answer && !compact {
                <Inspector line={inspected.text} module={answer.describing_module()} cpu={answer.cpu.clone()} remarks={remarks_at(answer, inspected.row)} />
            }
        </div>
    }
}

fn content(
    shown: &Answered,
    Props { work, actions, compilation, editor, .. }: &Props,
    pointer: Pointer,
    point: Callback<(Pointed, bool)>,
) -> Html {
    let Answered { query, document, answer } = shown;
    if answer.failed {
        return html! {<>
            <p class="nothing">{"Nothing to show until the errors are fixed."}</p>
            if answer.input == InputKind::Unknown && editor.is_some() { {front_end::suggestions(actions)} }
        </>};
    }
    let (lit, focus) = (pointer.line, &work.query.focus);
    let is_current = *query == work.query;
    // Another key starts at the top again.
    let key = format!(
        "{document}/{}/{}/{}/{}",
        answer.view as u8, query.focus.function, query.focus.pass, answer.paging.page
    );
    let scrolled = |body: Html| html!(<div key={key.clone()} class="scroller" tabindex="0" role="group" aria-label={answer.view.title()}>{body}</div>);
    let (heading, body) = match &answer.content {
        Content::Nothing(why) => (views::pass_menu(answer, actions), html!(<p class="nothing">{why}</p>)),
        Content::Code(code) => {
            let function = query.focus.function.clone();
            (html!(), html!(<CodeView code={code.clone()} document={*document} {function} {pointer} {point} />))
        }
        Content::Diff(diff) => {
            let pass = &answer.passes[answer.pass];
            let columns = if pass.changed { ["Before", "After"] } else { ["With the pass", "Without it"] };
            (views::diff_heading(pass, diff, focus, actions), scrolled(views::diff(diff, columns, &pass.name, lit)))
        }
        Content::Compare(comparison) => (
            views::compare_heading(comparison, &work.query, is_current, actions),
            scrolled(views::diff(&comparison.diff, ["Pinned", "Now"], "", lit)),
        ),
        Content::Repack(repacked) => {
            let editor = if is_current { editor.clone() } else { None };
            let apply = editor.map(|editor| {
                actions.reform(move |text: String| {
                    with_editor(&editor, |editor| editor.rewrite(&text));
                    Action::View(View::Packets)
                })
            });
            let diff = views::diff(&repacked.diff, ["As written", "Repacked"], "", lit);
            (views::repack_heading(repacked, focus, apply, actions), scrolled(diff))
        }
        Content::Remarks(table) => (
            views::remark_filters(table, &focus.remarks, answer.functions.len() > 1, actions),
            scrolled(views::remark_list(table, &query.focus.remarks, lit)),
        ),
        Content::Packets(table) => (html!(), scrolled(views::packets(table, focus.words, lit, actions))),
        Content::Bits(rows) => (views::pass_menu(answer, actions), scrolled(views::bits(rows, lit))),
        Content::Graph(graph) => (views::pass_menu(answer, actions), scrolled(views::graph(graph, lit))),
        Content::Loops(table) => (html!(), scrolled(views::loops(table, lit))),
        Content::Pressure(pressure) => {
            (html!(), html!(<PressureView {key} pressure={pressure.clone()} {pointer} {point} />))
        }
        Content::Run(view) => {
            let (inputs, actions, go_on) = (work.query.run.clone(), actions.clone(), compilation.go_on.clone());
            (
                html!(),
                html!(<RunPanel view={view.clone()} input={answer.input} target={answer.target} {inputs} {go_on} {lit} {actions} />),
            )
        }
    };
    html!(<>{heading}{body}</>)
}

fn cancel(compilation: &Compilation) -> Html {
    html!(<button onclick={compilation.cancel.reform(|_| ())}>{"Cancel"}</button>)
}

fn try_again(compilation: &Compilation) -> Html {
    html!(<button onclick={compilation.retry.reform(|_| ())}>{"Try again"}</button>)
}

fn failure(work: &Work, actions: &Dispatcher, compilation: &Compilation) -> Html {
    let Status::Failed(message) = &compilation.status else { return html!() };
    html! {
        <div class="banner failure" role="alert">
            <span>{prose(message)}</span>{try_again(compilation)}
            if work.query.settings != Settings::default() {
                <button onclick={actions.reform(|_| Action::ResetSettings)}>{"Reset options"}</button>
            }
        </div>
    }
}

fn banner(work: &Work, compilation: &Compilation) -> Html {
    let has_tools = compilation.latest_answer().is_some_and(|answer| answer.needs_tools);
    let message = match compilation.status {
        Status::Slow(Progress { done, total: total @ 1.., is_download: true }) => html! {<>
            <span>{"Downloading clang…"}</span>
            <progress aria-label="Download of clang" max={total.to_string()} value={done.to_string()} />
        </>},
        Status::Slow(Progress { total: 0, .. }) if work.query.wants_tools() && !has_tools => {
            html!(<><span>{"Loading the simulator and the tools for machine code…"}</span>{cancel(compilation)}</>)
        }
        Status::Slow(_) if compilation.latest.is_none() && work.query.source.len() < MIN_SLOW_SOURCE_BYTES => {
            return html!();
        }
        Status::Slow(Progress { done, total, .. }) => {
            let value = if total == 0 { None } else { Some(done.to_string()) };
            html! {<>
                <span>{"Compiling…"}</span>
                <progress aria-label="Functions compiled" max={total.max(1).to_string()} {value} />
                {cancel(compilation)}
            </>}
        }
        Status::Cancelled => html!(<><span>{"Cancelled. The output is out of date."}</span>{try_again(compilation)}</>),
        Status::Running | Status::Done if compilation.shows_last_good => {
            html!(<span>{"Last good output: the input has errors."}</span>)
        }
        _ => return html!(),
    };
    html!(<div class="banner" role="status">{message}</div>)
}

fn pager(Paging { page, pages }: Paging, actions: &Dispatcher) -> Html {
    if pages <= 1 {
        return html!();
    }
    let go = |label: &'static str, to: u32| html!(<button aria-disabled={(to == page).to_string()} onclick={actions.reform(move |_| Action::Page(to))}>{label}</button>);
    html! {
        <div class="bar pager">
            {go("First", 0)}{go("Previous", page.saturating_sub(1))}
            <span>{format!("Page {} of {pages}", page + 1)}</span>
            {go("Next", (page + 1).min(pages - 1))}{go("Last", pages - 1)}
        </div>
    }
}

pub fn pointing(point: &Callback<(Pointed, bool)>, reveal: bool) -> Callback<MouseEvent> {
    let point = point.clone();
    Callback::from(move |event| {
        if let Some(pointed) = pointed_at(&event) {
            point.emit((pointed, reveal));
        }
    })
}

fn pointed_at(event: &MouseEvent) -> Option<Pointed> {
    let element = event.target_dyn_into::<Element>()?.closest("[data-origin]").ok()??;
    let number = |name| element.get_attribute(name)?.parse::<u32>().ok();
    let code = element.query_selector(".code").ok().flatten().unwrap_or_else(|| element.clone());
    Some(Pointed {
        origin: number("data-origin")?,
        text: code.text_content()?.trim_end_matches('\n').to_owned().into(),
        row: number("data-row").map(|row| row as usize),
    })
}

fn remarks_at(answer: &Answer, row: Option<usize>) -> Vec<Remark> {
    let (Content::Code(code), Some(row)) = (&answer.content, row) else { return Vec::new() };
    code.remarks_at(row).cloned().collect()
}
