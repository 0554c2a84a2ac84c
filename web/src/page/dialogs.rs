//! The gallery, the hint on making an input, and the snippet for embedding.

use std::rc::Rc;

use backlit_core::Target;
use backlit_worker::Query;
use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::Opening;
use super::drafts::{self, DraftId};
use super::notice::{self, Notify};
use crate::widget::attributes;
use crate::words::{self, prose};
use crate::work::Example;
use crate::{glue, link};

#[derive(PartialEq, Properties)]
pub struct DialogProps {
    pub title: AttrValue,
    pub onclose: Callback<()>,
    pub children: Html,
}

#[component]
pub fn Dialog(DialogProps { title, onclose, children }: &DialogProps) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        let _ = node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
    });
    let dialog = node.clone();
    // Only the browser's own closing gives the focus back to where it was.
    let onclick = move |event: MouseEvent| {
        let (Some(dialog), Some(target)) =
            (dialog.cast::<HtmlDialogElement>(), event.target_dyn_into::<web_sys::Element>())
        else {
            return;
        };
        if target == **dialog || target.closest(".closes").is_ok_and(|found| found.is_some()) {
            dialog.close();
        }
    };
    html! {
        <dialog ref={node} aria-label={title} {onclick} onclose={onclose.reform(|_| ())}>
            <div class="bar"><h2>{title}</h2><button class="closes">{"Close"}</button></div>
            <div class="sheet">{children.clone()}</div>
        </dialog>
    }
}

#[derive(PartialEq, Properties)]
pub struct GalleryProps {
    pub examples: Rc<[Rc<Example>]>,
    pub open: Callback<Opening>,
}

#[component]
pub fn Gallery(GalleryProps { examples, open }: &GalleryProps) -> Html {
    let saved = use_state(drafts::all);
    let draft = |&draft: &DraftId| {
        let source = draft.load()?.source;
        let telling = |line: &&str| line.starts_with("define") || line.starts_with("name:") || line.starts_with('{');
        let mut lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
        let title: String = lines.clone().find(telling).or(lines.next()).unwrap_or("Empty").chars().take(60).collect();
        let saved = saved.setter();
        let delete = move |_| {
            draft.remove();
            saved.set(drafts::all());
        };
        Some(html! {
            <li class="draft">
                <button class="card closes" onclick={open.reform(move |_| Opening::Draft(draft))}>
                    <strong class="mono">{&title}</strong>{" "}
                    <span>{format!("{}, saved {}", words::count(source.lines().count(), "line"), draft.saved_at())}</span>
                </button>
                <button aria-label={format!("Delete the draft {title}")} onclick={delete}>{"Delete"}</button>
            </li>
        })
    };
    let card = |example: &Rc<Example>| {
        let chosen = example.clone();
        html! {
            <li>
                <button class="card closes" onclick={open.reform(move |_| Opening::Example(chosen.clone()))}>
                    <strong>{prose(&example.title)}</strong>{" "}<span>{prose(&example.look)}</span>{" "}
                    if !example.passes.is_empty() { <span class="tag">{example.passes.join(", ")}</span> }
                </button>
            </li>
        }
    };
    let group = |group: &[Rc<Example>]| html!(<><h3>{&group[0].group}</h3><ul class="cards">{for group.iter().map(card)}</ul></>);
    html! {<>
        if !saved.is_empty() { <h3>{"Your drafts"}</h3><ul class="cards drafts">{for saved.iter().filter_map(draft)}</ul> }
        {for examples.chunk_by(|a, b| a.group == b.group).map(group)}
    </>}
}

fn copyable(what: &str, text: String, notify: &Notify) -> Html {
    let (copied, notify) = (text.clone(), notify.clone());
    let onclick = move |_| notice::copy(&copied, &notify, "Copied.", "The browser refused to copy.");
    html! {
        <div class="copyable">
            <h3>{what}</h3>
            <button aria-label={format!("Copy: {what}")} {onclick}>{"Copy"}</button>
            <pre tabindex="0">{text}</pre>
        </div>
    }
}

pub fn hint(target: Target, cpu: &str, notify: &Notify) -> Html {
    let (clang, file) = match target {
        Target::Arm => ("--target=armv7a-linux-gnueabihf", "file.c"),
        Target::Amdgpu => ("--target=amdgcn-amd-amdhsa -nogpulib", "kernel.cl"),
        _ => ("--target=hexagon", "file.c"),
    };
    let commands = [
        ("LLVM IR from C, C++ or OpenCL", format!("clang {clang} -mcpu={cpu} -O2 -S -emit-llvm {file} -o file.ll")),
        ("LLVM IR from Rust", "rustc --crate-type=lib -O -C panic=abort --emit=llvm-ir file.rs".to_owned()),
        (
            "MIR, as it is before register allocation",
            "llc -O2 -stop-after=finalize-isel file.ll -o file.mir".to_owned(),
        ),
        ("Hexagon assembly from an object file", "llvm-objdump -d file.o".to_owned()),
    ];
    html! {<>
        <p>{"Paste the result, or drop its file on the page. A lone function will do. Nothing leaves this tab."}</p>
        {for commands.into_iter().map(|(what, command)| copyable(what, command, notify))}
    </>}
}

pub fn snippets(query: &Query, notify: &Notify) -> Html {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let quote = |text: &str| format!("\"{}\"", escape(text).replace('"', "&quot;"));
    let attributes: String =
        attributes::of_query(query).iter().map(|(name, value)| format!(" {name}={}", quote(value))).collect();
    let script = quote(&glue::site_url("embed.js"));
    // The HTML parser drops a line break that follows `<pre>`.
    let element = format!(
        "<script type=\"module\" src={script}></script>\n<backlit-playground{attributes}><pre>\n{}</pre></backlit-playground>",
        escape(&query.source)
    );
    let frame = quote(&(glue::site_url("embed.html") + &link::fragment(query)));
    html! {<>
        <p>{"Both show what you see now, and readers can edit it."}</p>
        {copyable("As an element", element, notify)}
        {copyable("As an iframe", format!("<iframe src={frame} title=\"Backlit\" width=\"100%\" height=\"480\"></iframe>"), notify)}
    </>}
}
