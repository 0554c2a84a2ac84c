//! LLVM IR: its model, reader, verifier and printer.
