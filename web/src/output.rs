//! The view in use, with the state of the run above it and the inspector below.

use backlit_worker::views::Note;
use backlit_worker::{Answer, Content, Health, Paging, View};
use web_sys::Element;
use yew::prelude::*;

use crate::editor::Pointer;
use crate::inspector::Inspector;
use crate::run::{Event, Run, Status};
use crate::views::{self, CodeView, StepList};
use crate::words::prose;
use crate::work::{Action, Dispatcher, Work, on};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub work: UseReducerHandle<Work>,
    pub run: UseReducerHandle<Run>,
    pub pointer: UseStateHandle<Pointer>,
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
pub fn Output(Props { work, run, pointer, compact }: &Props) -> Html {
    let inspected = use_state_eq(Pointed::default);
    let point = use_callback(
        (pointer.setter(), inspected.setter()),
        |(pointed, reveal): (Pointed, bool), (pointer, inspected)| {
            pointer.set(Pointer { line: pointed.origin, in_editor: false, reveal });
            inspected.set(pointed);
        },
    );
    let forget = inspected.setter();
    use_effect_with(run.serial, move |_| forget.set(Pointed::default()));
    let onmouseover = pointing(&point, false);
    let onclick = pointing(&point, true);
    let unlight = pointer.setter();
    let onmouseleave = move |_| unlight.set(Pointer::default());

    let actions = work.dispatcher();
    let answer = run.shown.as_deref();
    html! {
        <div class="output">
            {banner(work, run)}
            <div class={classes!("stage", run.outdated.then_some("outdated"))}>
                if let Some(answer) = answer.filter(|answer| answer.view == View::Passes && !compact && !answer.steps.is_empty()) {
                    <StepList steps={answer.steps.clone()} chosen={answer.step} asked={work.query.focus.pass.clone()}
                        disabled={work.query.settings.disable_pass.clone()} actions={actions.clone()} />
                }
                <section class="view" aria-label="Output" aria-busy={run.is_busy(&work.query).to_string()}
                    {onmouseover} {onclick} {onmouseleave}>
                    if let Some(answer) = answer {
                        {content(answer, work, **pointer, point)}
                        {pager(answer.paging, &actions)}
                    } else if !matches!(run.status, Status::Failed(_)) {
                        <p class="nothing">{"Loading the compiler…"}</p>
                    }
                </section>
            </div>
            if let Some(answer) = answer.filter(|_| !compact) {
                <Inspector line={inspected.text.clone()} cpu={answer.cpu.clone()} notes={notes_at(answer, inspected.row)} />
            }
        </div>
    }
}

fn content(answer: &Answer, work: &UseReducerHandle<Work>, pointer: Pointer, point: Callback<(Pointed, bool)>) -> Html {
    let (lit, actions) = (pointer.line, work.dispatcher());
    // Another key gives another scroll position.
    let key = format!("{}/{}/{}", answer.step, answer.paging.page, answer.view as u8);
    let scrolled = |body: Html| html!(<div {key} class="scroller" tabindex="0" role="group" aria-label={crate::words::view(answer.view)}>{body}</div>);
    match &answer.content {
        _ if answer.health == Health::Broken => {
            html!(<p class="nothing">{"Nothing to show until the errors are mended."}</p>)
        }
        Content::Nothing(why) => html!(<p class="nothing">{why}</p>),
        Content::Code(code) => {
            let start = if work.query.focus.function.is_empty() { 0 } else { answer.function.output_line as usize };
            html!(<CodeView code={code.clone()} {pointer} {start} function={work.query.focus.function.clone()} {point} />)
        }
        Content::Diff(diff) => html! {<>
            {views::diff_heading(&answer.steps[answer.step], diff, work.query.focus.all_lines, &actions)}
            {scrolled(views::diff(diff, &answer.steps[answer.step], lit))}
        </>},
        Content::Packets(table) => scrolled(views::packets(table, lit)),
        Content::Bits(rows) => html!(<>{views::step_chooser(answer, &actions)}{scrolled(views::bits(rows, lit))}</>),
        Content::Graph(graph) => {
            html!(<>{views::step_chooser(answer, &actions)}{scrolled(views::graph(graph, lit))}</>)
        }
    }
}

fn banner(work: &UseReducerHandle<Work>, run: &UseReducerHandle<Run>) -> Html {
    let send = |event: Box<dyn Fn() -> Event>| {
        let events = run.dispatcher();
        Callback::from(move |_: MouseEvent| events.dispatch(event()))
    };
    let again = html!(<button onclick={send(Box::new(|| Event::Retry))}>{"Try again"}</button>);
    let message = match &run.status {
        Status::Slow { .. } if run.latest.is_none() && work.query.source.len() < 50_000 => return html!(),
        &Status::Slow { done, total } => {
            let query = work.query.clone();
            html! {<>
                <span>{"Compiling…"}</span>
                <progress aria-label="Functions compiled" max={total.max(1).to_string()} value={(total != 0).then(|| done.to_string())} />
                <button onclick={send(Box::new(move || Event::Cancel(query.clone())))}>{"Cancel"}</button>
            </>}
        }
        Status::Cancelled => html!(<><span>{"Cancelled."}</span>{again}</>),
        Status::Failed(message) => {
            let unusual = work.query.settings != Default::default();
            return html! {
                <div class="banner failure" role="alert">
                    <span>{prose(message)}</span>{again}
                    if unusual { <button onclick={on(&work.dispatcher(), |_| Action::ResetSettings)}>{"Reset options"}</button> }
                </div>
            };
        }
        Status::Calm if run.outdated => html!(<span>{"Last good output: the input has errors."}</span>),
        Status::Calm => return html!(),
    };
    html!(<div class="banner" role="status">{message}</div>)
}

fn pager(Paging { page, pages }: Paging, actions: &Dispatcher) -> Html {
    if pages <= 1 {
        return html!();
    }
    let go = |label: &'static str, to: u32| html!(<button aria-disabled={(to == page).to_string()} onclick={on(actions, move |_| Action::Page(to))}>{label}</button>);
    html! {
        <div class="bar pager">
            {go("First", 0)}{go("Previous", page.saturating_sub(1))}
            <span>{format!("Page {} of {pages}", page + 1)}</span>
            {go("Next", (page + 1).min(pages - 1))}{go("Last", pages - 1)}
        </div>
    }
}

fn pointing(point: &Callback<(Pointed, bool)>, reveal: bool) -> Callback<MouseEvent> {
    let point = point.clone();
    Callback::from(move |event| pointed_at(&event).into_iter().for_each(|pointed| point.emit((pointed, reveal))))
}

fn pointed_at(event: &MouseEvent) -> Option<Pointed> {
    let element = event.target_dyn_into::<Element>()?.closest("[data-origin]").ok()??;
    let number = |name| element.get_attribute(name)?.parse::<u32>().ok();
    let code = element.query_selector(".code").ok().flatten().unwrap_or_else(|| element.clone());
    Some(Pointed {
        origin: number("data-origin")?,
        text: code.text_content()?.into(),
        row: number("data-row").map(|row| row as usize),
    })
}

fn notes_at(answer: &Answer, row: Option<usize>) -> Vec<Note> {
    let Content::Code(code) = &answer.content else { return Vec::new() };
    code.notes.iter().filter(|(at, _)| Some(*at) == row).map(|(_, note)| note.clone()).collect()
}
