//! Handing the work to others: as a link, as a file, or as a snippet for their page.

use backlit_views::Query;
use yew::prelude::*;

use super::dialogs::copyable;
use super::notice::{self, Notice, Notify};
use super::session::address;
use crate::widget::attributes;
use crate::words::prose;
use crate::work::{Action, Dispatcher};
use crate::{glue, link};

/// Chat and mail programs cut links that are longer, the strictest of them at about this length.
const MAX_PORTABLE_LINK_LENGTH: usize = 2000;
/// Firefox opens no longer address, and Chromium none of twice this length.
const MAX_LINK_LENGTH: usize = 1 << 20;

pub fn copy_link(query: &Query, actions: &Dispatcher, notify: &Notify) {
    let fragment = link::fragment(query);
    let link = address(&fragment);
    if link.len() > MAX_LINK_LENGTH {
        let message = format!("A link would have {} characters, which is too long for a browser.", link.len());
        return notify.set(Some(Notice::LongLink(message)));
    }
    actions.emit(Action::Shared(fragment));
    let mut done = Notice::Done("Link copied. It holds everything; nothing was sent anywhere.");
    if link.len() > MAX_PORTABLE_LINK_LENGTH {
        let length = link.len();
        done = Notice::LongLink(format!(
            "Link copied, but {length} characters are too long for many chat and mail programs."
        ));
    }
    notice::copy(&link, notify, done, "The link is in the address bar.");
}

pub fn save_file(query: &Query) {
    glue::save_file("backlit.json", &glue::to_json(query));
}

/// The query in a file that [`save_file`] made, under whatever name it has now.
pub fn read_file(text: &str) -> Option<Query> {
    if text.starts_with(r#"{"source":"#) { glue::from_json(text) } else { None }
}

pub fn snippets(query: &Query, notify: &Notify) -> Html {
    let attributes: String =
        attributes::of_query(query).iter().map(|(name, value)| format!(" {name}={}", quoted(value))).collect();
    let mut blocks = pre("", &query.source);
    for file in &query.files {
        blocks += &pre(&format!(" data-file={}", quoted(&file.name)), &file.text);
    }
    // Markdown leaves a `<div>` alone up to the next blank line.
    let script = quoted(&glue::site_url("embed.js"));
    let element = format!(
        "<script type=\"module\" src={script}></script>\n<div><backlit-playground{attributes}>{blocks}</backlit-playground></div>"
    );
    let frame = quoted(&(glue::site_url("embed.html") + &link::fragment(query)));
    let header = "On a page of another origin, the element works only if the host of Backlit's files sends the header \
                  `Access-Control-Allow-Origin: *`. The iframe needs no header.";
    html! {<>
        <p>{"Both show what you see now, work in HTML and in Markdown, and let readers edit."}</p>
        {copyable("As an element", element, notify)}
        <p class="quiet">{prose(header)}</p>
        {copyable("As an iframe", format!("<iframe src={frame} title=\"Backlit\" width=\"100%\" height=\"480\"></iframe>"), notify)}
    </>}
}

/// A `<pre>` without a blank line in its HTML.
fn pre(attributes: &str, text: &str) -> String {
    // The HTML parser drops the line break that follows `<pre>`.
    let mut html = format!("<pre{attributes}>");
    for line in escaped(text).split('\n') {
        html += if line.trim().is_empty() { "&#10;" } else { "\n" };
        html += line;
    }
    html + "</pre>"
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text).replace('"', "&quot;"))
}
