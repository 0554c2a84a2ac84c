//! The WebAssembly module that only checks Hexagon assembly.

fn main() {
    backlit_worker::start();
}
