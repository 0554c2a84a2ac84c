//! The WebAssembly module for ARM.

fn main() {
    backlit_worker::start();
}
