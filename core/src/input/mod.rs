//! Recognises what was pasted.
