//! The numbers by which a GPU kernel is tuned, a plot of its register pressure, and what is live at the peak.

use std::rc::Rc;

use backlit_api::report::OccupancyStep;
use backlit_views::code::Code;
use backlit_views::pressure::{Figure, Plot, Pressure, Value};
use web_sys::Element;
use yew::prelude::*;

use super::code::{CodeView, Mark};
use super::lit_class;
use crate::editor::Pointer;
use crate::highlight;
use crate::output::{Pointed, pointing};
use crate::words::{count, grouped, prose};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub pressure: Rc<Pressure>,
    pub pointer: Pointer,
    pub point: Callback<(Pointed, bool)>,
}

#[component]
pub fn PressureView(Props { pressure, pointer, point }: &Props) -> Html {
    let Pressure { figures, code, plots } = &**pressure;
    let file = use_state_eq(String::new);
    // A row means nothing in another plot, where the mark goes back to the peak.
    let marked = use_state_eq(|| None::<(Rc<Plot>, Mark)>);
    let plot = plots.iter().find(|plot| plot.file == *file).unwrap_or(&plots[0]);
    let mark = match &*marked {
        Some((of, mark)) if of == plot => *mark,
        _ => Mark { row: plot.peak_row, reveal: Some(0) },
    };
    let set_mark = {
        let (marked, plot) = (marked.setter(), plot.clone());
        Callback::from(move |mark| marked.set(Some((plot.clone(), mark))))
    };
    let follow = {
        let (set_mark, point) = (set_mark.clone(), point.clone());
        Callback::from(move |(pointed, reveal): (Pointed, bool)| {
            if let Some(row) = pointed.row {
                set_mark.emit(Mark { row, reveal: None });
            }
            point.emit((pointed, reveal));
        })
    };
    let go_to = {
        let (code, point) = (code.clone(), point.clone());
        let reveal = Some(mark.reveal.unwrap_or(0) + 1);
        Callback::from(move |(row, is_chosen): (usize, bool)| {
            set_mark.emit(Mark { row, reveal });
            let text = code.text.lines().nth(row).unwrap_or_default().to_owned().into();
            point.emit((Pointed { origin: code.origins.get(row).copied().unwrap_or(0), text, row: None }, is_chosen));
        })
    };
    let choice = |other: &Rc<Plot>| {
        let (file, name) = (file.setter(), other.file.clone());
        html!(<button aria-pressed={(other == plot).to_string()} onclick={move |_| file.set(name.clone())}>{&other.file}</button>)
    };
    let peak_row = plot.peak_row;
    let live = plot.live.get(mark.row).copied().unwrap_or(0);
    html! {
        <div class="pressure">
            <dl class="tuning">{for figures.iter().map(figure)}</dl>
            <div class="plot-heading">
                <span role="group" aria-label="Register file">{for plots.iter().map(choice)}</span>
                <span class="quiet">{format!("{live} live at the marked line")}</span>
                <button onclick={go_to.reform(move |_| (peak_row, true))}>{"Go to the peak"}</button>
            </div>
            {picture(plot, code, mark.row, pointer.line, &go_to)}
            <div class="below-plot">
                <div class="lines" onmouseover={pointing(&follow, false)}>
                    <CodeView code={code.clone()} document=0 function="" pointer={*pointer} point={follow.clone()} plot={plot.clone()} {mark} />
                </div>
                <div class="live-values" tabindex="0" role="group" aria-label="Live at the peak">
                    <h3>{format!("Live at the peak: {} in {} {}", count(plot.values.len(), "value"), plot.peak, plot.file)}</h3>
                    <ul>{for plot.values.iter().map(|found| value(found, code, pointer.line, &go_to))}</ul>
                </div>
            </div>
        </div>
    }
}

fn figure(Figure { title, amount, words, limits_occupancy }: &Figure) -> Html {
    html! {
        <div class={classes!(limits_occupancy.then_some("limiting"))}>
            <dt>{title}</dt><dd><strong>{grouped(*amount)}</strong>{" "}{prose(words)}</dd>
        </div>
    }
}

/// The curve is stretched to fit, so what must keep its shape is HTML on top of it.
fn picture(plot: &Plot, code: &Code, marked: usize, lit: u32, go_to: &Callback<(usize, bool)>) -> Html {
    let rows = plot.live.len();
    let style = |row: usize, registers: u32| format!("--row-index:{row};--registers:{registers}");
    let at_pointer = |is_chosen: bool| {
        go_to.reform(move |event: MouseEvent| {
            let width = event.target_unchecked_into::<Element>().client_width().max(1) as u64;
            (((event.offset_x().max(0) as u64 * rows as u64 / width) as usize).min(rows - 1), is_chosen)
        })
    };
    let step = |step: &OccupancyStep| {
        let class = classes!("step", (step.registers < plot.peak).then_some("passed"));
        let words = format!("{} with {} {}", count(step.waves as usize, "wave"), step.registers, plot.file);
        html!(<p {class} ~style={style(0, step.registers)}><span>{words}</span></p>)
    };
    let mut lit_columns = String::new();
    for row in (0..code.origins.len()).filter(|&row| lit != 0 && code.origins[row] == lit) {
        lit_columns += &format!("M{row} 0h1V{}h-1z", plot.top);
    }
    let label = format!("{} live along the code, {} at the peak", plot.file, plot.peak);
    html! {
        <div class="plot" role="img" aria-label={label} ~style={format!("--rows:{rows};--top:{}", plot.top)}
            onmousemove={at_pointer(false)} onclick={at_pointer(true)}>
            <svg viewBox={format!("0 0 {rows} {}", plot.top)} preserveAspectRatio="none">
                <path class="curve" d={plot.path.clone()} />
                <path class="lit-columns" d={lit_columns} />
            </svg>
            <>{for plot.steps.iter().map(step)}</>
            <p class="mark" ~style={style(marked, 0)} />
            <p class={classes!("peak", (2 * plot.peak_row > rows).then_some("late"))} ~style={style(plot.peak_row, plot.peak)}>
                <span>{format!("Peak: {}", plot.peak)}</span>
            </p>
        </div>
    }
}

fn value(Value { registers, writer }: &Value, code: &Code, lit: u32, go_to: &Callback<(usize, bool)>) -> Html {
    let registers = html!(<span class="register mono">{registers}</span>);
    let Some((row, line)) = writer else {
        return html!(<li><p>{registers}{" "}<span class="quiet">{"there from the start"}</span></p></li>);
    };
    let row = *row;
    html! {
        <li class={classes!(lit_class(line.origin, lit))} data-origin={line.origin.to_string()}>
            <button onclick={go_to.reform(move |_| (row, true))}>
                {registers}{" "}<span class="code">{highlight::code(&line.text, code.language)}</span>
            </button>
        </li>
    }
}
