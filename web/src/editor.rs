//! The input, and the line of it at which someone points.

use std::cell::RefCell;
use std::rc::Rc;

use backlit_api::Target;
use backlit_api::report::InputKind;
use backlit_views::{Language, Text};
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use crate::compilation::Answered;
use crate::work::{Action, Dispatcher, Work};
use crate::{glue, highlight};

/// The line of the input that is lit, along with everything that came from it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pointer {
    /// 0 is no line.
    pub line: u32,
    pub in_editor: bool,
    /// Whether the other side should scroll there. Passing over a line does not ask for that; choosing it does.
    pub reveal: bool,
}

/// A line number means nothing once the text has changed, so that clears the pointer.
#[hook]
pub fn use_pointer(work: &Work) -> UseStateHandle<Pointer> {
    let pointer = use_state_eq(Pointer::default);
    let point = pointer.setter();
    use_effect_with(work.query.source.clone(), move |_| point.set(Pointer::default()));
    pointer
}

/// The editor, once it is on the page.
pub type EditorHandle = Rc<RefCell<Option<glue::Editor>>>;

pub fn with_editor(handle: &EditorHandle, act: impl FnOnce(&glue::Editor)) {
    if let Some(editor) = &*handle.borrow() {
        act(editor);
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub handle: EditorHandle,
    pub work: Rc<Work>,
    pub actions: Dispatcher,
    pub latest: Option<Rc<Answered>>,
    pub pointer: UseStateHandle<Pointer>,
    #[prop_or_default]
    pub readonly: bool,
}

#[component]
pub fn Editor(Props { handle, work, actions, latest, pointer, readonly }: &Props) -> Html {
    let parent = use_node_ref();
    // The editor reports only the lines that change. This is the text that it holds, which may lag behind a load.
    let held = use_mut_ref(Text::default);
    {
        let (handle, parent, actions, point) = (handle.clone(), parent.clone(), actions.clone(), pointer.setter());
        let held = held.clone();
        use_effect_with(*readonly, move |&readonly| {
            let on_edit =
                Closure::<dyn Fn(usize, usize, Vec<u8>, bool)>::new(move |first, count, utf8, replaced_all| {
                    let lines = String::from_utf8(utf8).expect("`TextEncoder` gives UTF-8");
                    let source = Text::from(replace_lines(&held.borrow(), first, count, &lines));
                    held.replace(source.clone());
                    actions.emit(Action::Edit { source, replaced_all });
                });
            let on_point = Closure::<dyn Fn(u32, bool)>::new(move |line, reveal| {
                point.set(Pointer { line, in_editor: true, reveal })
            });
            let create = |parent: Element| glue::Editor::new(&parent, readonly, on_edit.as_ref(), on_point.as_ref());
            handle.replace(parent.cast().map(create));
            move || {
                if let Some(editor) = handle.take() {
                    editor.destroy();
                }
                drop((on_edit, on_point));
            }
        });
    }
    let source = work.query.source.clone();
    use_editor_effect(handle, (work.loads, *readonly), move |editor| {
        editor.load(&source);
        held.replace(source);
    });

    let language = match latest.as_ref().map(|latest| latest.answer.input) {
        _ if work.query.language.is_some() => Language::C,
        Some(InputKind::Asm | InputKind::Hex) => Language::Assembly(Target::Hexagon),
        _ => Language::Llvm,
    };
    let tokenizer = use_memo(language, |_| {
        Closure::<dyn Fn(String) -> JsValue>::new(move |line: String| editor_tokens(&line, language))
    });
    // The editor may call the tokenizer until it is given the next one.
    let given = use_mut_ref(|| tokenizer.clone());
    use_editor_effect(handle, (language, *readonly), move |editor| {
        editor.set_tokenizer((*tokenizer).as_ref());
        given.replace(tokenizer);
    });

    // The editor itself moves the underlines of an earlier text along with the edits.
    let diagnosed = latest.clone().filter(|latest| latest.query.source == work.query.source);
    use_editor_effect(handle, (diagnosed.clone(), work.loads, *readonly), move |editor| {
        if let Some(diagnosed) = diagnosed {
            editor.set_diagnostics(&glue::to_js(&diagnosed.answer.diagnostics));
        }
    });
    let Pointer { line, in_editor, reveal } = **pointer;
    use_editor_effect(handle, **pointer, move |editor| {
        editor.light(if in_editor { 0 } else { line }, reveal && !in_editor)
    });

    html!(<div class="editor" ref={parent} />)
}

#[hook]
fn use_editor_effect<D, F>(handle: &EditorHandle, dependencies: D, effect: F)
where
    D: PartialEq + 'static,
    F: FnOnce(&glue::Editor) + 'static,
{
    let handle = handle.clone();
    use_effect_with(dependencies, move |_| with_editor(&handle, effect));
}

/// `text` with `lines` in the place of `count` lines, from the index `first` on.
fn replace_lines(text: &str, first: usize, count: usize, lines: &str) -> String {
    let mut newlines = memchr::memchr_iter(b'\n', text.as_bytes());
    let start = newlines.by_ref().take(first).last().map_or(0, |newline| newline + 1);
    let end = newlines.nth(count - 1).unwrap_or(text.len());
    [&text[..start], lines, &text[end..]].concat()
}

/// The tokens of a line, placed by UTF-16 units.
fn editor_tokens(line: &str, language: Language) -> JsValue {
    let units = |bytes: usize| line[..bytes].encode_utf16().count();
    let tokens = highlight::tokens(line, language)
        .into_iter()
        .map(|(bytes, class)| (units(bytes.start), units(bytes.end), class));
    glue::to_js(&tokens.collect::<Vec<_>>())
}
