//! The WebAssembly module for Hexagon.

fn main() {
    backlit_worker::start();
}
