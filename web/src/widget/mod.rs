//! The inside of `<backlit-playground>`.

pub mod attributes;

use std::rc::Rc;

use backlit_worker::Query;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::AppHandle;
use yew::prelude::*;

use self::attributes::Attributes;
use crate::diagnostics::Diagnostics;
use crate::editor::{Editor, Pointer};
use crate::glue::{self, Job};
use crate::output::Output;
use crate::run::use_run;
use crate::work::{Action, Work, on};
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
    tenant: u32,
}

#[wasm_bindgen]
impl Widget {
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element) -> Widget {
        Widget { app: yew::Renderer::with_root(root).render(), tenant: 0 }
    }

    pub fn configure(&mut self, attributes: JsValue, host: Host) -> Result<(), String> {
        self.app.update(FrameProps { content: Some((glue::from_js(attributes)?, host)), tenant: self.tenant });
        Ok(())
    }

    pub fn clear(&mut self) {
        self.tenant += 1;
        self.app.update(FrameProps::default());
    }
}

#[derive(Default, PartialEq, Properties)]
struct FrameProps {
    content: Option<(Attributes, Host)>,
    /// Counts the elements that the app has served, so that none inherits the state of another.
    tenant: u32,
}

#[component]
fn Frame(FrameProps { content, tenant }: &FrameProps) -> Html {
    let Some((attributes, host)) = content else { return html!() };
    html! {
        <div class="widget" data-theme={attributes.theme.clone()}>
            {match attributes.query() {
                Ok(original) => {
                    let edited = attributes.edited.as_deref().map(Rc::from);
                    html!(<Live key={*tenant} {original} {edited} readonly={attributes.readonly.is_some()} host={host.clone()} />)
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
    edited: Option<Rc<str>>,
    readonly: bool,
    host: Host,
}

#[component]
fn Live(LiveProps { original, edited, readonly, host }: &LiveProps) -> Html {
    let start = Query { source: edited.clone().unwrap_or_else(|| original.source.clone()), ..original.clone() };
    let work = use_reducer(|| Work::opened(start.clone()));
    {
        let work = work.clone();
        // No two readings of the attributes share their text, so this sees each of them, even one that changes nothing.
        use_effect_with(Rc::as_ptr(&original.source), move |_| {
            if work.query != start {
                work.dispatch(Action::Load(Box::new(Work::opened(start))));
            }
        });
    }
    let run = use_run(&work);
    let pointer = use_state_eq(Pointer::default);
    let editor = use_mut_ref(|| None);
    {
        let host = host.clone();
        use_effect_with(work.query.source.clone(), move |source| host.edited(source));
    }
    {
        let (host, query) = (host.clone(), work.query.clone());
        use_effect_with(run.serial, move |&serial| {
            let reported =
                Callback::from(move |outcome: Result<_, _>| drop(outcome.inspect(|report| host.reported(report))));
            let job = (serial != 0).then(|| Job::start("report", &glue::to_js(&query), reported, Callback::noop()));
            || drop(job)
        });
    }

    let playground = use_memo(work.query.clone(), |query| glue::site_url("index.html") + &link::fragment(query));
    let original = original.clone();
    let reset = on(&work.dispatcher(), move |_| Action::Load(Box::new(Work::opened(original.clone()))));
    html! {<>
        <div class="bar">
            <span class="quiet">
                if let Some(answer) = &run.latest { {format!("{} · {}", words::recognised(answer), answer.cpu)} }
            </span>
            if !readonly { <button onclick={reset}>{"Reset"}</button> }
            <a href={(*playground).clone()} target="_blank" rel="noopener">{"Open in playground"}</a>
        </div>
        <Editor handle={editor.clone()} work={work.clone()} run={run.clone()} pointer={pointer.clone()} {readonly} />
        <Diagnostics answer={run.latest.clone()} source={work.query.source.clone()} {editor} {readonly} />
        <Output {work} {run} {pointer} compact=true />
    </>}
}
