//! The inside of `<backlit-playground>`.

pub mod attributes;

use backlit_views::{Query, Text};
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::AppHandle;
use yew::prelude::*;

use self::attributes::Attributes;
use crate::compilation::use_compilation;
use crate::diagnostics::Diagnostics;
use crate::editor::{Editor, use_pointer};
use crate::glue::{self, Job};
use crate::output::Output;
use crate::work::{Action, Work, use_work};
use crate::{link, words};

#[wasm_bindgen]
extern "C" {
    /// The `Host` of web/js/widget.ts.
    #[derive(Clone, PartialEq)]
    pub type Host;
    #[wasm_bindgen(method)]
    fn edited(this: &Host, source: &str);
    #[wasm_bindgen(method)]
    fn reported(this: &Host, report: &JsValue);
}

/// Yew never lets go of an app's root, so an app is not destroyed: it is cleared, and serves the next element.
#[wasm_bindgen]
pub struct Widget {
    app: AppHandle<Frame>,
    generation: u32,
}

#[wasm_bindgen]
impl Widget {
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element) -> Widget {
        Widget { app: yew::Renderer::with_root(root).render(), generation: 0 }
    }

    pub fn configure(&mut self, attributes: JsValue, host: Host) -> Result<(), String> {
        self.app.update(FrameProps { content: Some((glue::from_js(attributes)?, host)), generation: self.generation });
        Ok(())
    }

    pub fn clear(&mut self) {
        self.generation += 1;
        self.app.update(FrameProps::default());
    }
}

#[derive(Default, PartialEq, Properties)]
struct FrameProps {
    content: Option<(Attributes, Host)>,
    /// Counts the elements that the app has served, so that none inherits the state of another.
    generation: u32,
}

#[component]
fn Frame(FrameProps { content, generation }: &FrameProps) -> Html {
    let Some((attributes, host)) = content else { return html!() };
    html! {
        <div class="widget" data-theme={attributes.theme.clone()}>
            <>{for attributes.warnings.iter().map(|warning| html!(<p class="caveat" role="alert">{"Backlit: "}{words::prose(warning)}</p>))}</>
            {match attributes.query() {
                Ok(original) => {
                    let edited = attributes.edited.clone().map(Text::from);
                    html!(<Live key={*generation} {original} {edited} readonly={attributes.readonly.is_some()} host={host.clone()} />)
                }
                Err(message) => html! {<>
                    <pre class="fallback">{attributes.original()}</pre>
                    <p class="banner failure" role="alert"><span>{"Backlit: "}{words::prose(&message)}</span></p>
                </>},
            }}
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct LiveProps {
    original: Query,
    /// What the reader had typed when the attributes were last read.
    edited: Option<Text>,
    readonly: bool,
    host: Host,
}

#[component]
fn Live(LiveProps { original, edited, readonly, host }: &LiveProps) -> Html {
    let start = Query { source: edited.clone().unwrap_or_else(|| original.source.clone()), ..original.clone() };
    let start = Work::opened(start);
    let (work, actions) = use_work(|| start.clone(), Callback::noop());
    {
        let (work, actions) = (work.clone(), actions.clone());
        // No two readings of the attributes share their text, so this sees each of them, even one that changes nothing.
        use_effect_with(std::ptr::from_ref::<String>(&original.source), move |_| {
            if work.query != start.query {
                actions.emit(Action::Load(Box::new(start)));
            }
        });
    }
    let compilation = use_compilation(&work);
    let pointer = use_pointer(&work);
    let editor = use_mut_ref(|| None);
    {
        let host = host.clone();
        use_effect_with(work.query.source.clone(), move |source| host.edited(source));
    }
    {
        let host = host.clone();
        use_effect_with(compilation.latest.clone(), move |latest| {
            let reported = Callback::from(move |outcome: Result<_, _>| {
                if let Ok(report) = outcome {
                    host.reported(&report);
                }
            });
            let job = latest
                .as_ref()
                .filter(|latest| !latest.answer.is_unfinished())
                .map(|latest| Job::ask("report", &latest.query, latest.answer.module(), reported, Callback::noop()));
            || drop(job)
        });
    }

    let playground = use_memo(work.query.clone(), |query| glue::site_url("index.html") + &link::fragment(query));
    let original = original.clone();
    let reset = actions.reform(move |_| Action::Load(Box::new(Work::opened(original.clone()))));
    html! {<>
        <div class="bar">
            <span class="quiet">
                if let Some(answer) = compilation.latest_answer() { {format!("{} · {}", words::recognised(answer, &work.query), answer.cpu)} }
            </span>
            if !readonly { <button onclick={reset}>{"Reset"}</button> }
            <a href={(*playground).clone()} target="_blank" rel="noopener">{"Open in playground"}</a>
        </div>
        <Editor handle={editor.clone()} work={work.clone()} actions={actions.clone()} latest={compilation.latest.clone()} pointer={pointer.clone()} {readonly} />
        <Diagnostics query={work.query.clone()} latest={compilation.latest.clone()} is_answer_due={compilation.is_answer_due()} editor={editor.clone()} {readonly} />
        <Output {work} {actions} {compilation} {pointer} editor={(!readonly).then_some(editor)} compact=true />
    </>}
}
