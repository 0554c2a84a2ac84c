//! The output. Only the lines near the viewport are elements.

use std::rc::Rc;

use backlit_api::report::RemarkKind;
use backlit_views::Language;
use backlit_views::code::Code;
use backlit_views::messages::Remark;
use backlit_views::pressure::Plot;
use web_sys::Element;
use yew::prelude::*;

use super::lit_class;
use crate::editor::Pointer;
use crate::highlight;
use crate::output::Pointed;

/// Up to this many lines, the others are there as plain text, so that the browser can find and select them.
const MAX_PLAIN_LINES: usize = 2000;
/// The window moves in steps of this many lines, and reaches as far beyond the viewport.
const STRIDE: usize = 8;
/// No line is lower, in pixels.
const MIN_LINE_HEIGHT: f64 = 16.0;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub code: Rc<Code>,
    /// The document that the code is of, and the function that was picked, if any. A change of these scrolls there.
    pub document: u32,
    pub function: AttrValue,
    pub pointer: Pointer,
    pub point: Callback<(Pointed, bool)>,
    /// Puts the number of live registers beside each line.
    #[prop_or_default]
    pub plot: Option<Rc<Plot>>,
    #[prop_or_default]
    pub mark: Option<Mark>,
}

/// A line that is outlined.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    pub row: usize,
    /// Counts the requests to scroll there, so that the same row can be asked for again. None does not scroll.
    pub reveal: Option<u32>,
}

/// How far the code is scrolled, from the start of the function at the top. An edit that moves that function keeps this.
struct Anchor {
    function: String,
    lines: f64,
}

#[component]
pub fn CodeView(Props { code, document, function, pointer, point, plot, mark }: &Props) -> Html {
    let starts = use_memo(code.clone(), |code| line_starts(&code.text));
    let count = starts.len() - 1;
    let scroller = Scroller { node: use_node_ref(), lines: count };
    let top = use_state_eq(|| 0);
    let cursor = use_state_eq(|| None::<usize>);

    let anchor = use_mut_ref(|| None);
    let onscroll = {
        let (scroller, top, anchor, code) = (scroller.clone(), top.setter(), anchor.clone(), code.clone());
        move |_| {
            let position = scroller.position();
            let function = code.functions.iter().rfind(|&&(_, start)| (start as f64) < position);
            anchor.replace(
                function.map(|(name, start)| Anchor { function: name.clone(), lines: position - *start as f64 }),
            );
            top.set(position as usize / STRIDE * STRIDE);
        }
    };
    {
        let scroller = scroller.clone();
        use_effect_with(code.clone(), move |code| {
            if let Some(Anchor { function, lines }) = &*anchor.borrow()
                && let Some(start) = code.start_of(function)
            {
                scroller.scroll_to(start as f64 + lines);
            }
        });
    }
    {
        let (scroller, code) = (scroller.clone(), code.clone());
        use_effect_with((*document, function.clone()), move |(_, function)| {
            scroller.scroll_to(code.start_of(function).unwrap_or(0) as f64);
        });
    }
    {
        let (scroller, code) = (scroller.clone(), code.clone());
        use_effect_with(*pointer, move |pointer| {
            if pointer.in_editor
                && pointer.reveal
                && let Some(row) = code.origins.iter().position(|&origin| origin == pointer.line)
            {
                scroller.reveal(row);
            }
        });
    }
    {
        let scroller = scroller.clone();
        use_effect_with(*mark, move |mark| {
            if let Some(Mark { row, reveal: Some(_) }) = *mark {
                scroller.reveal(row);
            }
        });
    }
    let onkeydown = {
        let (scroller, cursor, point, code, starts) =
            (scroller.clone(), cursor.clone(), point.clone(), code.clone(), starts.clone());
        move |event: KeyboardEvent| {
            let visible = scroller.visible();
            let row = match (event.key().as_str(), cursor.filter(|row| visible.contains(row))) {
                ("ArrowDown" | "ArrowUp", None) => visible.start,
                ("ArrowDown", Some(row)) => row + 1,
                ("ArrowUp", Some(row)) => row.saturating_sub(1),
                _ => return,
            };
            event.prevent_default();
            let row = row.min(count - 1);
            cursor.set(Some(row));
            scroller.reveal(row);
            let text = line(&code.text, &starts, row).to_owned().into();
            point.emit((Pointed { origin: code.origins.get(row).copied().unwrap_or(0), text, row: Some(row) }, true));
        }
    };

    let screen = gloo::utils::window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(1000.0);
    let first = top.saturating_sub(STRIDE).min(count);
    let end = (*top + (screen / MIN_LINE_HEIGHT) as usize + 2 * STRIDE).min(count);
    let beyond = |lines: std::ops::Range<usize>| {
        if count <= MAX_PLAIN_LINES {
            html!(<span class="plain">{&code.text[starts[lines.start]..starts[lines.end]]}</span>)
        } else {
            html!(<div ~style={format!("height:calc(var(--row)*{})", lines.len())} />)
        }
    };
    let row = |row: usize| {
        let origin = code.origins.get(row).copied().unwrap_or(0);
        let marker = |remark: &Remark| if remark.kind == RemarkKind::Missed { "has-missed" } else { "has-remark" };
        let remark = code.remarks_at(row).map(marker).min();
        let mut class =
            classes!("row", lit_class(origin, pointer.line), remark, (*cursor == Some(row)).then_some("cursor"));
        let live = plot.as_ref().and_then(|plot| plot.live.get(row).copied());
        class.push(plot.as_ref().is_some_and(|plot| live == Some(plot.peak)).then_some("at-peak"));
        class.push(mark.is_some_and(|mark| mark.row == row).then_some("marked"));
        let (text, slots) = (line(&code.text, &starts, row).to_owned(), code.slots.get(row).copied().unwrap_or(0));
        let size = code.sizes.get(row).copied().unwrap_or(0);
        let needs = code.needs.iter().find(|(at, _)| *at == row).map(|(_, needs)| needs.clone());
        html!(<Row key={row} {row} {text} {origin} {slots} {size} {live} {needs} {class} language={code.language} />)
    };
    html! {
        <div class="scroller" ref={scroller.node.clone()} tabindex="0" role="group" aria-label="Code" {onscroll} {onkeydown}>
            <pre class={classes!("listing", (!code.slots.is_empty()).then_some("with-slots"), (!code.sizes.is_empty() || plot.is_some()).then_some("with-sizes"))}>
                {beyond(0..first)}<>{for (first..end).map(row)}</>{beyond(end..count)}
            </pre>
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct RowProps {
    row: usize,
    text: AttrValue,
    language: Language,
    origin: u32,
    slots: u8,
    size: u8,
    live: Option<u32>,
    needs: Option<String>,
    class: Classes,
}

#[component]
fn Row(RowProps { row, text, language, origin, slots, size, live, needs, class }: &RowProps) -> Html {
    let slot = if *slots == 0 { None } else { Some(slots.trailing_zeros().to_string()) };
    let size = if *size == 0 { None } else { Some(size.to_string()) };
    html! {
        <span class={class.clone()} data-row={row.to_string()} data-origin={origin.to_string()} data-slot={slot}
            data-size={size} data-live={live.map(|live| live.to_string())}>
            {highlight::code(text, *language)}
            if let Some(needs) = needs { <span data-needs={needs.clone()} /> }
            {"\n"}
        </span>
    }
}

/// The start of each line, and then the end of the text.
fn line_starts(text: &str) -> Vec<usize> {
    let mut starts = vec![0];
    starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1));
    starts.push(text.len());
    // After a final line break there is no further line.
    starts.dedup();
    starts
}

fn line<'a>(text: &'a str, starts: &[usize], row: usize) -> &'a str {
    text[starts[row]..starts[row + 1]].trim_end_matches('\n')
}

/// The element that scrolls, measured in lines.
#[derive(Clone)]
struct Scroller {
    node: NodeRef,
    lines: usize,
}

impl Scroller {
    /// The element, and the height of a line in it.
    fn measure(&self) -> Option<(Element, f64)> {
        let element: Element = self.node.cast()?;
        let height = f64::from(element.first_element_child()?.client_height()) / self.lines.max(1) as f64;
        Some((element, height.max(1.0)))
    }

    /// The lines that can be seen in full.
    fn visible(&self) -> std::ops::Range<usize> {
        let Some((element, height)) = self.measure() else { return 0..0 };
        let top = f64::from(element.scroll_top());
        (top / height).ceil() as usize..((top + f64::from(element.client_height())) / height) as usize
    }

    /// How many lines are scrolled out at the top.
    fn position(&self) -> f64 {
        self.measure().map_or(0.0, |(element, height)| f64::from(element.scroll_top()) / height)
    }

    fn scroll_to(&self, position: f64) {
        if let Some((element, height)) = self.measure() {
            element.set_scroll_top((position * height).round() as i32);
        }
    }

    fn reveal(&self, row: usize) {
        let visible = self.visible();
        if !visible.contains(&row) {
            self.scroll_to(row.saturating_sub(visible.len() / 2) as f64);
        }
    }
}
