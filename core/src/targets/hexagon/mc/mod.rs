//! The machine code of finished functions.

mod print;
