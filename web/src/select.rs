//! A labelled menu.

use web_sys::HtmlSelectElement;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub label: &'static str,
    /// Each value, with its words.
    pub choices: Vec<(String, String)>,
    pub chosen: String,
    pub onchange: Callback<String>,
}

#[component]
pub fn Select(Props { label, choices, chosen, onchange }: &Props) -> Html {
    let node = use_node_ref();
    // Once the user has chosen, the browser ignores the `selected` attribute.
    use_effect_with((node.clone(), chosen.clone(), choices.clone()), |(node, chosen, _)| {
        node.cast::<HtmlSelectElement>().inspect(|select| select.set_value(chosen));
    });
    let id = label.to_lowercase().replace(' ', "-");
    let onchange = onchange.reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    html! {
        <span class="field">
            <label for={id.clone()}>{*label}</label>
            <select {id} ref={node} {onchange}>
                {for choices.iter().map(|(value, words)| html!(<option value={value.clone()}>{words}</option>))}
            </select>
        </span>
    }
}
