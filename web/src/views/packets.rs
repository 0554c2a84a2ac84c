//! Each Hexagon packet as its four slots.

use backlit_api::Target;
use backlit_views::Language;
use backlit_views::packets::{Instruction, LoopUsage, PacketRow, PacketTable, SLOTS, Usage};
use yew::prelude::*;

use super::{encoding, lit_class};
use crate::controls::checkbox;
use crate::highlight;
use crate::words::{count, prose};
use crate::work::{Action, Dispatcher};

pub fn packets(table: &PacketTable, words: bool, lit: u32, actions: &Dispatcher) -> Html {
    html! {
        <div class="packets">
            <div class="totals">{usage("All", table.total, "")}{checkbox("Words", words, actions.reform(Action::Words))}</div>
            if table.rows.iter().flat_map(|row| &row.instructions).any(|instruction| instruction.hazard.is_some()) {
                <p class="quiet">{"↑ says why an instruction is not in the packet before."}</p>
            }
            <div class="slots slot-names" aria-hidden="true">{for (0..SLOTS).map(|slot| html!(<span>{format!("Slot {slot}")}</span>))}</div>
            {for table.rows.iter().map(|row| packet(row, lit))}
        </div>
    }
}

fn usage(name: &str, Usage { packets, busy_slots }: Usage, proviso: &str) -> Html {
    let slots = packets * u32::from(SLOTS);
    let percent = (200 * busy_slots / slots.max(1)).div_ceil(2);
    html! {
        <p class="usage">
            <strong>{name}</strong>{" "}
            <span class="gauge" ~style={format!("--fill:{percent}%")} />
            <span class="quiet">{format!("{}, {busy_slots} of {slots} slots ({percent}%){proviso}", count(packets as usize, "packet"))}</span>
        </p>
    }
}

fn packet(row: &PacketRow, lit: u32) -> Html {
    let placed =
        |slot: Option<u8>| (0..row.instructions.len()).filter(move |&index| row.instructions[index].slot == slot);
    let slot = |slot: u8| {
        let free = placed(Some(slot)).next().is_none();
        html! {
            <div class={classes!("slot", free.then_some("free"))} role="group" aria-label={format!("Slot {slot}")} data-slot={slot.to_string()}>
                {for placed(Some(slot)).map(|index| instruction(row, index, lit))}
            </div>
        }
    };
    let mut facts = vec![if row.legal { count(row.words as usize, "word") } else { "illegal".into() }];
    facts.extend(row.ends_loops.iter().map(|level| format!("ends loop{level}")));
    let labels: String = row.labels.iter().map(|label| format!("{label}: ")).collect();
    let loop_usage = |found: &LoopUsage| {
        let proviso = match found.cycles {
            _ if found.has_inner_loops => ", without its inner loops".to_owned(),
            Some(cycles) => format!(", {} a trip", count(cycles as usize, "cycle")),
            None => String::new(),
        };
        usage(&format!("{labels}loop"), found.usage, &proviso)
    };
    let class = classes!("packet", (!row.legal).then_some("illegal"), row.in_loop.then_some("in-loop"));
    html! {<>
        {for row.loops.iter().map(loop_usage)}
        if let Some(block) = row.block && row.loops.iter().all(|found| found.usage != block) {
            {usage(labels.trim_end(), block, "")}
        }
        <div {class} role="group" aria-label={format!("Packet on line {}", row.line)}>
            {stall(row, lit)}
            <div class="slots">
                {for (0..SLOTS).map(slot)}
                <p class="facts">{facts.join(", ")}</p>
                {for row.instructions.iter().enumerate().map(|(index, instruction)| links(row, index, instruction))}
            </div>
            if placed(None).next().is_some() {
                <div class="unplaced">{for placed(None).map(|index| instruction(row, index, lit))}</div>
            }
            {hazards(row, lit)}
            <>{for row.encoding.iter().map(encoding::word)}</>
            {for row.errors.iter().map(|error| html!(<p class="conflict-reason">{prose(error)}</p>))}
        </div>
    </>}
}

fn instruction(row: &PacketRow, index: usize, lit: u32) -> Html {
    let Instruction { text, origin, conflict, badges, .. } = &row.instructions[index];
    html! {
        <div class={classes!("instruction", conflict.then_some("conflict"), lit_class(*origin, lit))} data-origin={origin.to_string()}>
            <span class="code">{highlight::code(text, Language::Assembly(Target::Hexagon))}</span>
            {for badges.iter().map(|badge| html!(<>{" "}<span class="badge">{badge}</span></>))}
        </div>
    }
}

/// Pointing at it lights the producer.
fn stall(row: &PacketRow, lit: u32) -> Html {
    let Some(stall) = &row.stall else { return html!() };
    let origin = row.producer_origin;
    html! {
        <p class={classes!("stall", lit_class(origin, lit))} data-origin={origin.to_string()}>
            <strong>{"Stall: "}</strong>{prose(stall)}
        </p>
    }
}

/// Why each instruction is not in the packet before. A reason that all of them share is given once.
fn hazards(row: &PacketRow, lit: u32) -> Html {
    let instructions = &row.instructions;
    let reasons: Vec<Option<&str>> = instructions.iter().map(|instruction| instruction.hazard.as_deref()).collect();
    if let [Some(first), others @ ..] = &reasons[..]
        && others.iter().all(|other| *other == Some(first))
    {
        return html!(<p class="hazard">{prose(first)}</p>);
    }
    let line = |index: usize| {
        let (reason, origin) = (reasons[index]?, instructions[index].origin);
        Some(html! {
            <p class={classes!("hazard", lit_class(origin, lit))} data-origin={origin.to_string()}>
                <span class="code">{&instructions[index].text}</span>{": "}{prose(reason)}
            </p>
        })
    };
    (0..instructions.len()).filter_map(line).collect()
}

/// Brackets from an instruction's slot to the slots of its duplex partner and of its `.new` producers.
fn links(row: &PacketRow, index: usize, instruction: &Instruction) -> Html {
    let bracket = |other: u8, words: fn(u8, u8) -> String| {
        let (from, to) = (row.instructions.get(other as usize)?.slot?, instruction.slot?);
        let (first, span) = (from.min(to) + 1, from.abs_diff(to) + 1);
        let style = format!("--first:{first};--span:{span}");
        if from == to { None } else { Some(html!(<p class="link" ~style={style}><span>{words(from, to)}</span></p>)) }
    };
    let duplex = instruction
        .duplex
        .filter(|&other| usize::from(other) < index)
        .and_then(|other| bracket(other, |_, _| "duplex".into()));
    let new_values = instruction.producers.iter().filter_map(|&other| {
        bracket(other, |from, to| {
            if from < to { format!("{from} → .new → {to}") } else { format!("{to} ← .new ← {from}") }
        })
    });
    duplex.into_iter().chain(new_values).collect()
}
