//! The parts of code generation that all targets share.
