//! Hexagon, with the facts that only its instructions have.

include!(concat!(env!("OUT_DIR"), "/hexagon.rs"));
