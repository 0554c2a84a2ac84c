//! The WebAssembly module for AMDGPU.

fn main() {
    backlit_worker::start();
}
