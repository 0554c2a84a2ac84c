//! The parts of the page and of the widget that only source code for clang has.

use std::rc::Rc;

use backlit_api::front_end::SourceLanguage;
use backlit_views::Query;
use backlit_views::code::Code;
use yew::prelude::*;

use crate::compilation::Compilation;
use crate::editor::Pointer;
use crate::output::{Pointed, pointing};
use crate::views::CodeView;
use crate::work::{Action, Dispatcher, Work};
use crate::{controls, glue, words};

/// Of all of clang's files, as a host that compresses them sends them.
const DOWNLOAD_MEGABYTES: u32 = 23;

/// The menu of languages. A site without clang has none.
pub fn language_menu(language: Option<SourceLanguage>, actions: &Dispatcher) -> Html {
    if !glue::has_clang() && language.is_none() {
        return html!();
    }
    let mut choices = vec![(String::new(), "IR or assembly".to_owned())];
    choices.extend(SourceLanguage::ALL.map(|language| (language.name().to_owned(), language.title().to_owned())));
    let choose = actions.reform(|name: String| {
        Action::Language(SourceLanguage::ALL.into_iter().find(|language| language.name() == name))
    });
    controls::select("Language", choices, language.map_or("", SourceLanguage::name), choose)
}

/// For a text that was not recognised, which most often is C.
pub fn suggestions(actions: &Dispatcher) -> Html {
    let suggest = |language: SourceLanguage| html!(<button onclick={actions.reform(move |_| Action::Language(Some(language)))}>{"Compile as "}{language.title()}</button>);
    html!(if glue::has_clang() { <p class="offer">{for SourceLanguage::ALL.map(suggest)}</p> })
}

/// Stands in the place of the output until the user agrees to the download.
pub fn offer(query: &Query, compilation: &Compilation) -> Html {
    let language = query.language.map_or("", SourceLanguage::title);
    if !glue::has_clang() {
        let text = format!(
            "This is {language}, and this site has no clang. Run `{}` and paste what it prints.",
            command(query)
        );
        return html!(<p class="nothing">{words::prose(&text)}</p>);
    }
    let onclick = compilation.retry.reform(|_| glue::allow_clang());
    html! {<>
        <p class="nothing">
            {format!("{language} needs clang, a download of about {DOWNLOAD_MEGABYTES} MB. It runs in this tab, and is kept for later visits.")}
        </p>
        <p class="offer"><button class="primary" {onclick}>{"Download clang"}</button></p>
    </>}
}

fn command(query: &Query) -> String {
    let (language, cpu) = (query.language.unwrap_or(SourceLanguage::C), query.settings.cpu.as_deref());
    let flags = backlit_api::front_end::clang_flags(language.target(query.settings.target, cpu), cpu);
    format!("clang {} {} file.{} -o -", flags.join(" "), query.flags, language.extensions()[0])
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub work: Rc<Work>,
    pub compilation: Compilation,
    pub pointer: UseStateHandle<Pointer>,
}

/// The IR between the source and the output. Its lines light up with theirs.
#[component]
pub fn IrPane(Props { work, compilation, pointer }: &Props) -> Html {
    let shown = compilation.shown.as_ref();
    let is_current = shown.is_some_and(|shown| shown.query.source == work.query.source);
    let set = pointer.setter();
    let point = use_callback(is_current, move |(pointed, reveal): (Pointed, bool), &is_current| {
        set.set(Pointer { line: if is_current { pointed.origin } else { 0 }, in_editor: false, reveal });
    });
    let code: Option<Rc<Code>> = shown.and_then(|shown| shown.answer.ir.clone());
    // It scrolls to a line that is chosen in the output too.
    let lit = if is_current { Pointer { in_editor: true, ..**pointer } } else { Pointer::default() };
    let outdated = !is_current && !compilation.is_answer_due();
    html! {
        <section class={classes!("view", outdated.then_some("outdated"))} aria-label="LLVM IR"
            onmouseover={pointing(&point, false)} onclick={pointing(&point, true)}>
            if let Some(code) = code { <CodeView {code} document={work.document} function="" pointer={lit} {point} /> }
        </section>
    }
}
