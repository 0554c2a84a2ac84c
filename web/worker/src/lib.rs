//! What runs in the worker. The page sends a [`Query`], and gets an [`Answer`] that holds only what it will show,
//! so the size of the input never holds up the page.

mod answer;
mod query;
mod session;
pub mod views;

pub use answer::{Answer, Content, Health, Paging};
pub use query::{Focus, Query, Settings, View};
pub use session::Session;
