//! Each register as a strip of its bits, the highest on the left.

use backlit_views::Language;
use backlit_views::bits::{BitRun, BitSource, BitsRow};
use yew::prelude::*;

use super::lit_class;
use crate::highlight;

pub fn bits(rows: &[BitsRow], lit: u32) -> Html {
    let row = |BitsRow { line, register, runs }: &BitsRow| {
        let width: u32 = runs.iter().map(|run| run.width).sum();
        let spoken: Vec<String> = runs.iter().map(sentence).collect();
        html! {
            <li class={classes!(lit_class(line.origin, lit))} data-origin={line.origin.to_string()}>
                <span class="code">{highlight::code(&line.text, Language::Llvm)}</span>
                <div class="strip" role="img" aria-label={format!("{register}: {}", spoken.join("; "))} ~style={format!("--bits:{width}")}>
                    {for runs.iter().map(run)}
                </div>
            </li>
        }
    };
    html!(<ul class="bits">{for rows.iter().map(row)}</ul>)
}

fn run(run: &BitRun) -> Html {
    let (class, label) = match &run.source {
        BitSource::Zero => ("zero", "0".to_owned()),
        BitSource::One => ("one", "1".to_owned()),
        BitSource::Unknown => ("unknown", "?".to_owned()),
        BitSource::Copy { register, low, high } => ("copy", field(register, *low, *high)),
    };
    html! {
        <span {class} title={sentence(run)} data-high={(run.low + run.width - 1).to_string()} ~style={format!("--width:{}", run.width)}>
            <span>{label}</span>
        </span>
    }
}

fn sentence(run: &BitRun) -> String {
    let place = if run.width == 1 {
        format!("bit {} is", run.low)
    } else {
        format!("bits {} to {} are", run.low + run.width - 1, run.low)
    };
    match &run.source {
        BitSource::Zero => format!("{place} 0"),
        BitSource::One => format!("{place} 1"),
        BitSource::Unknown => format!("{place} unknown"),
        BitSource::Copy { register, low, high } => format!("{place} {}", field(register, *low, *high)),
    }
}

fn field(register: &str, low: u32, high: u32) -> String {
    if low == high { format!("{register}[{low}]") } else { format!("{register}[{high}:{low}]") }
}
